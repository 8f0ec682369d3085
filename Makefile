PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint notebooks constraints

demo: .venv/.installed
	$(BIN)/adsme demo --out out/demo

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Run the notebooks and store their outputs.
notebooks: .venv/.installed-dev
	ADSME_REFRESH=1 $(BIN)/pytest tests/test_notebooks.py

# Record the versions in .venv as those that CI installs.
constraints: .venv/.installed-dev
	$(BIN)/python -m pip freeze --exclude-editable --exclude setuptools --exclude wheel > .ci/constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.cfg requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: setup.cfg requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed
