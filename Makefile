PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint reference

$(VENV)/core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/dev: $(VENV)/core
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

demo/autobook.toml: examples/demo.toml
	mkdir -p demo
	cp $< $@

demo: $(VENV)/core demo/autobook.toml
	$(BIN)/autobook run demo/autobook.toml

test: $(VENV)/dev
	$(BIN)/python -m pytest -q -n 4 --dist worksteal

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reference: $(VENV)/core
	$(BIN)/python -m tools.write_reference
