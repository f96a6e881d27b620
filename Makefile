PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: coverage demo docs test test-bounds lint

demo: $(VENV)/installed
	$(BIN)/gingham generate -o demo --overwrite
	$(BIN)/gingham run demo/matrix.tsv -o demo/result --overwrite
	$(BIN)/gingham compare demo/result demo/truth.json

# To read the site, with its search: python -m http.server --bind 127.0.0.1 --directory site
docs: $(VENV)/installed
	PATH="$(abspath $(BIN)):$$PATH" mkdocs build --strict

test: $(VENV)/installed
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-bounds:
	NUMBA_BOUNDSCHECK=1 $(MAKE) test

# The second run is uncompiled, to measure the kernels. Many tests would then take hours, so a time
# limit ends them, and their failures are ignored. It could not end a second thread.
coverage: $(VENV)/installed
	$(BIN)/pytest --numprocesses 2 --dist worksteal --cov gingham --cov-report=
	-NUMBA_DISABLE_JIT=1 LOKY_MAX_CPU_COUNT=1 $(BIN)/pytest --numprocesses 2 --dist worksteal \
		--timeout 3 --tb no --cov gingham --cov-append --cov-report term-missing:skip-covered

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
