# make demo    build surec and check the samples
# make test    run the tests
# make soak    judge 20,000 generated and 1,000 Csmith programs; SEED=N gives the first seed
# make mutate  break the trusted code in many ways, and see that the tests notice
# make bench   time surec; PROJECTS="DIR.." adds folders that each have a surec.toml
# make dist    make a package that needs no Z3 on the user's machine

CARGO ?= cargo
PROFILE ?= release
# Fresh on each run, and printed with the totals.
SEED ?= $(shell date +%s)
GENERATED ?= 20000
CSMITH ?= 1000
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
TARGET_DIR := $(abspath $(or $(CARGO_TARGET_DIR),target))
SUREC := $(TARGET_DIR)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))/surec
# Expanded in recipes only, so that `make clean` installs nothing.
FEATURES = $(shell scripts/z3-features)

.PHONY: build demo test soak mutate bench lint install dist docs clean

build:
	$(CARGO) build --locked --profile $(PROFILE) $(FEATURES)

demo: build
	@scripts/demo "$(SUREC)"

test:
	$(CARGO) test --locked $(FEATURES)

soak:
	tests/soak.py --seed $(SEED) --generated $(GENERATED) --csmith $(CSMITH) --jobs $(JOBS) -- --locked --profile $(PROFILE) $(FEATURES)

mutate:
	tests/mutations/run.py

bench: build
	python3 benches/run.py "$(SUREC)" $(PROJECTS) --plot "$(TARGET_DIR)/performance.svg"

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
