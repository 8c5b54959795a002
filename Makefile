PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint

$(VENV)/core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/dev: $(VENV)/core
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

demo: $(VENV)/core
	$(BIN)/autobook build builtin builtin demo/book --time 45s --workers 2
	$(BIN)/autobook show demo/book
	$(BIN)/autobook export demo/book -o demo/book.fbook
	$(BIN)/autobook export demo/book --format html -o demo/book.html
	@echo "The book is demo/book.fbook; open demo/book.html to look inside it."

test: $(VENV)/dev
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
