# make demo    build surec and check the samples
# make test    run the tests
# make dist    make a package that needs no Z3 on the user's machine

CARGO ?= cargo
PROFILE ?= release
TARGET_DIR := $(abspath $(or $(CARGO_TARGET_DIR),target))
SUREC := $(TARGET_DIR)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))/surec
# Expanded in recipes only, so that `make clean` installs nothing.
FEATURES = $(shell scripts/z3-features)

.PHONY: build demo test lint install dist docs clean

build:
	$(CARGO) build --locked --profile $(PROFILE) $(FEATURES)

demo: build
	@scripts/demo "$(SUREC)"

test:
	$(CARGO) test --locked $(FEATURES)

lint:
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --all-targets $(FEATURES) -- -D warnings

install:
	$(CARGO) install --locked --path . $(FEATURES)

dist: build
	scripts/package "$(SUREC)" "$(TARGET_DIR)/dist"

docs: build
	"$(SUREC)" rules --markdown > docs/checks.md

clean:
	$(CARGO) clean
