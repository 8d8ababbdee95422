PYTHON ?= python3
# Horovod compiles for a few minutes, on Linux only. `make EXTRAS=dev ...` does without it.
EXTRAS ?= dev,horovod
RASA_PYTHON ?= 3.10
BIN := .venv/bin

.PHONY: install rasa demo test lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/uv || ($(PYTHON) -m venv .venv && $(BIN)/pip install --quiet -c constraints.txt uv)
	$(BIN)/uv pip install --python $(BIN)/python -c constraints.txt -e '.[$(EXTRAS)]'
	touch $@

# Rasa needs an environment of its own, on Python 3.10. Its test is skipped without one.
rasa: install
	$(BIN)/uv venv --allow-existing --python $(RASA_PYTHON) .venv/rasa
	$(BIN)/uv pip install --python .venv/rasa/bin/python rasa==3.6.21 transformers==4.36.2 'setuptools<80'

demo: install
	$(BIN)/spatialspark demo

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
