SRCS := src/main.c src/adc.c src/filter.c
CPPFLAGS := -Iinclude -DWINDOW=8u -MMD
CFLAGS := -std=c11 -O2 -Wall -Wextra -ffreestanding
SUREC ?= surec

.PHONY: all verify clean

all: $(SRCS:.c=.o)

# The + lets surec share make's job slots.
verify:
	+"$(SUREC)" check --cc "$(CC)" $(SRCS) -- $(CPPFLAGS) $(CFLAGS)

clean:
	rm -f src/*.o src/*.d
