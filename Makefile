PREFIX ?= /usr/local
DESTDIR ?=
CARGO ?= cargo
CARGO_TARGET_DIR ?= target
# Seconds for each fuzz target, and the parts of the benchmark to run (all, if empty).
FUZZ_SECONDS ?= 600
PARTS ?=

BINARY = $(CARGO_TARGET_DIR)/release/sivcrypt
ROOT = $(DESTDIR)$(PREFIX)
SOURCES = Cargo.toml Cargo.lock $(shell find cli crates -name '*.rs' -o -name Cargo.toml)

.PHONY: build demo test lint bench cross fuzz ct install uninstall dist

build: $(BINARY)

# A real target, so that `sudo make install` after `make` needs no cargo.
$(BINARY): $(SOURCES)
	$(CARGO) build --release --locked --package sivcrypt
	@touch "$@"

demo: $(BINARY)
	@scripts/demo.sh "$(BINARY)"

test:
	$(CARGO) test --locked

lint:
	$(CARGO) fmt --all --check
	$(CARGO) fmt --manifest-path fuzz/Cargo.toml --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CARGO) clippy --locked --manifest-path fuzz/Cargo.toml --all-targets -- -D warnings
	RUSTDOCFLAGS='-D warnings' $(CARGO) doc --locked --no-deps --features sivcrypt-core/hazmat \
		--package sivcrypt-core --package sivcrypt-format --package sivcrypt-research

bench: $(BINARY)
	scripts/bench.sh $(PARTS)

cross:
	scripts/cross/run.sh

fuzz:
	scripts/fuzz.sh $(FUZZ_SECONDS)

ct:
	scripts/ct.sh

install: $(BINARY)
	scripts/install.sh "$(BINARY)" "$(ROOT)"

uninstall:
	rm -f "$(ROOT)/bin/sivcrypt" "$(ROOT)"/share/man/man1/sivcrypt.1 "$(ROOT)"/share/man/man1/sivcrypt-*.1 \
		"$(ROOT)/share/bash-completion/completions/sivcrypt" "$(ROOT)/share/zsh/site-functions/_sivcrypt" \
		"$(ROOT)/share/fish/vendor_completions.d/sivcrypt.fish"

dist:
	scripts/dist.sh
