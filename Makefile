PYTHON ?= python3
# The torch release that the tests run on. seqloom itself takes any later one too.
TORCH ?= 2.13.0
# A transformers release, for an environment of its own. Empty means the latest.
TRANSFORMERS ?=

VENV := .venv$(TRANSFORMERS:%=-%)
BIN := $(VENV)/bin
# Idle threads must sleep, or they spin on the other worker's core. An older environment sees the
# plugins of the packages that it replaces, and can't load them.
PYTEST := OMP_WAIT_POLICY=PASSIVE $(BIN)/python -m pytest --disable-plugin-autoload -p xdist \
	--numprocesses 2 --dist loadfile

# The tests of the code that leans on transformers' own.
COMPATIBILITY := tests/modeling/transformer tests/modeling/fast/test_generate.py \
	tests/modeling/fast/test_fallback.py tests/modeling/test_checkpoints.py \
	tests/modeling/test_pipeline.py tests/hub/test_converting.py tests/training/test_trainers.py \
	tests/training/test_private_methods.py tests/workflows/train/test_migrations.py \
	tests/workflows/train/test_directions.py tests/e2e/test_remote_code.py
SITE_PACKAGES := -c 'import sysconfig; print(sysconfig.get_path("purelib"))'

.PHONY: demo test e2e compatibility lint pytest gpu-check

demo: $(VENV)/installed
	$(BIN)/seqloom demo

test: lint pytest

pytest: $(VENV)/installed
	$(PYTEST) --ignore tests/e2e

# The tests that start processes.
e2e: $(VENV)/installed
	$(PYTEST) tests/e2e

compatibility: $(VENV)/installed
	$(PYTEST) $(COMPATIBILITY)

# Tests the CUDA paths, and prints the speed table.
gpu-check: $(VENV)/installed
	$(BIN)/python -c 'import sys, torch; torch.cuda.is_available() or sys.exit("torch sees no CUDA device.")'
	$(BIN)/python -m pytest tests/test_devices.py
	$(BIN)/python benchmarks/device_speed.py

lint: $(VENV)/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=src $(BIN)/lint-imports --no-cache

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet torch==$(TORCH)
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@

# It holds that release of transformers and what the release needs. The rest comes from .venv.
.venv-%/installed: .venv/installed
	$(PYTHON) -m venv --clear $(@D)
	echo "import site; site.addsitedir('$$(.venv/bin/python $(SITE_PACKAGES))')" \
		> "$$($(@D)/bin/python $(SITE_PACKAGES))/shared.pth"
	$(@D)/bin/pip install --quiet transformers==$*
	touch $@
