PREFIX ?= /usr/local
DESTDIR ?=
CARGO ?= cargo
CARGO_TARGET_DIR ?= target
# Seconds for each fuzz target, and the parts of `bench` or `hardware` to run (all, if empty).
FUZZ_SECONDS ?= 600
PARTS ?=
# Patterns that choose among the cases of `make disks` (all, if empty).
CASES ?=
# What `make dist` builds for (this machine, if empty), and the Cargo features that it turns on.
TARGET ?=
FEATURES ?= default

BINARY = $(CARGO_TARGET_DIR)/release/sivcrypt
STATIC = $(abspath $(CARGO_TARGET_DIR))/release/sivcrypt-static
ROOT = $(DESTDIR)$(PREFIX)
SOURCES = Cargo.toml Cargo.lock $(shell find cli crates -name '*.rs' -o -name '*.s' -o -name Cargo.toml)
# A type check has no use for the C library.
WITHOUT_ZSTD = --config "target.$$(rustc --print host-tuple).zstd.rustc-link-lib=[]"

.PHONY: build demo test test-python lint disks bench bench-arm hardware cross fuzz mutants ct install uninstall dist

build: $(BINARY)

# A real target, so that `sudo make install` after `make` needs no cargo.
$(BINARY): $(SOURCES)
	$(CARGO) build --release --locked --package sivcrypt
	@touch "$@"

demo: $(BINARY)
	@scripts/demo.sh "$(BINARY)"

test:
	$(CARGO) test --locked

test-python: $(BINARY)
	scripts/check-python.sh "$(BINARY)"

lint:
	$(CARGO) fmt --all --check
	$(CARGO) fmt --manifest-path fuzz/Cargo.toml --check
	$(CARGO) fmt --manifest-path crates/bench/Cargo.toml --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CARGO) clippy --locked --manifest-path fuzz/Cargo.toml --all-targets $(WITHOUT_ZSTD) -- -D warnings
	$(CARGO) clippy --locked --manifest-path crates/bench/Cargo.toml --target-dir "$(CARGO_TARGET_DIR)" \
		--all-targets $(WITHOUT_ZSTD) -- -D warnings
	RUSTDOCFLAGS='-D warnings' $(CARGO) doc --locked --no-deps --features sivcrypt-core/hazmat \
		--package sivcrypt-archive --package sivcrypt-core --package sivcrypt-format --package sivcrypt-fs --package sivcrypt-ops --package sivcrypt-research

# Static, and from the same build of the libraries as the ordinary binary.
$(STATIC): $(SOURCES)
	$(CARGO) rustc --release --locked --package sivcrypt --bin sivcrypt -- \
		-C target-feature=+crt-static --emit "link=$@"

disks: $(STATIC)
	tests/disks/run.sh "$(STATIC)" $(CASES)

bench: $(BINARY)
	scripts/bench.sh $(PARTS)

bench-arm:
	scripts/arm/model.sh

hardware:
	CARGO="$(CARGO)" crates/research/hardware/check/run.sh $(PARTS)

cross:
	scripts/cross/run.sh
	scripts/cross/devices.sh

fuzz:
	scripts/fuzz.sh $(FUZZ_SECONDS)

mutants:
	scripts/mutants/run.sh

ct:
	scripts/ct.sh

install: $(BINARY)
	scripts/install.sh "$(BINARY)" "$(ROOT)"

uninstall:
	rm -f "$(ROOT)/bin/sivcrypt" "$(ROOT)"/share/man/man1/sivcrypt.1 "$(ROOT)"/share/man/man1/sivcrypt-*.1 \
		"$(ROOT)/share/bash-completion/completions/sivcrypt" "$(ROOT)/share/zsh/site-functions/_sivcrypt" \
		"$(ROOT)/share/fish/vendor_completions.d/sivcrypt.fish"

dist:
	scripts/dist.sh "$(TARGET)" "$(FEATURES)"
