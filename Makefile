PYTHON ?= python3
# The torch release that the tests run on. seqloom itself takes any later one too.
TORCH ?= 2.13.0
# A transformers release, for an environment of its own. Empty means the latest.
TRANSFORMERS ?=

VENV := .venv$(TRANSFORMERS:%=-%)
BIN := $(VENV)/bin
# Idle threads must sleep, or they spin on the other worker's core.
PYTEST := OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: demo test e2e lint pytest gpu-check

demo: $(VENV)/installed
	$(BIN)/seqloom demo

test: lint pytest

pytest: $(VENV)/installed
	$(PYTEST) --ignore tests/e2e

# The tests that start processes.
e2e: $(VENV)/installed
	$(PYTEST) tests/e2e

# Tests the CUDA paths, and prints the speed table.
gpu-check: $(VENV)/installed
	$(BIN)/python -c 'import sys, torch; torch.cuda.is_available() or sys.exit("torch sees no CUDA device.")'
	$(BIN)/pytest tests/test_devices.py
	$(BIN)/python benchmarks/device_speed.py

lint: $(VENV)/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=src $(BIN)/lint-imports --no-cache

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet torch==$(TORCH)
	$(BIN)/pip install --quiet --editable '.[dev]' transformers$(if $(TRANSFORMERS),==$(TRANSFORMERS))
	touch $@
