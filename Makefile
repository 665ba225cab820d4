PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: install demo test lint smoke

install: $(VENV)/installed

# torch goes first and alone, so that pip takes the pinned build and not the newest one.
$(VENV)/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -c constraints.txt torch
	$(BIN)/pip install -q -c constraints.txt -e ".[dev,ray]"
	touch $@

demo: install
	$(BIN)/python scripts/demo.py

test: install
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m pytest -q

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

smoke: install
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/spacy project run smoke
