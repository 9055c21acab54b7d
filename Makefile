PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all lint typescript

demo: .venv/product
	$(BIN)/rootwise demo

test: .venv/dev
	$(BIN)/python -m pytest -n auto -m "not slow"

test-all: test
	$(BIN)/python -m pytest -n auto -m slow

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Writes the client's types from the server's schema, and builds it.
typescript: .venv/dev
	cd clients/typescript && npm install --silent --ignore-scripts
	$(BIN)/python clients/typescript/generate.py
	cd clients/typescript && npx --no tsc

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
