# demo, test and lint each install the packages that they lack first.

TARGET := $(or $(CARGO_TARGET_DIR),target)
LINTERS := $(TARGET)/linters

.PHONY: demo test lint

# Trains an SVM and measures mutual information, on the simulated card and on the CPU.
demo:
	@sh testbench/setup/install demo
	cargo build --release --locked --package millrace
	@sh testbench/setup/demo "$(TARGET)/release/millrace" "$(TARGET)/demo"

test:
	@sh testbench/setup/install test
	cargo test --workspace --locked

lint: $(LINTERS)/installed
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	$(LINTERS)/bin/ruff check
	$(LINTERS)/bin/ruff format --check
	$(LINTERS)/bin/mypy

$(LINTERS)/installed: testbench/setup/lint-requirements.txt
	@sh testbench/setup/install lint
	python3 -m venv --clear $(LINTERS)
	$(LINTERS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
