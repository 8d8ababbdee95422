PYTHON ?= python3
# Horovod compiles for a few minutes, on Linux only. `make EXTRAS=dev ...` does without it.
EXTRAS ?= dev,horovod
BIN := .venv/bin

.PHONY: install demo test lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/uv || ($(PYTHON) -m venv .venv && $(BIN)/pip install --quiet -c constraints.txt uv)
	$(BIN)/uv pip install --python $(BIN)/python -c constraints.txt -e '.[$(EXTRAS)]'
	touch $@

demo: install
	$(BIN)/spatialspark demo

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
