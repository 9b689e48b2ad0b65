PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt

# uv reads none of pip's settings, and a folder of wheels may hold a smaller build of torch.
export UV_FIND_LINKS ?= $(PIP_FIND_LINKS)
export UV_COMPILE_BYTECODE ?= 1

.PHONY: demo test test-installs lint bench bench-accuracy bench-ablations

demo: .venv/.base
	$(BIN)/crowdbayes demo

test: .venv/.dev
	$(BIN)/pytest -n auto --dist worksteal

test-installs: .venv/.dev
	.ci/installs
	.ci/floors

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.peers
	$(BIN)/python -m benchmarks speed

bench-accuracy: .venv/.peers
	for name in labels preferences similarities ratings workers; do \
		$(BIN)/python -m benchmarks accuracy $$name || exit; done

bench-ablations: .venv/.base
	$(BIN)/python -m benchmarks ablations

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

.venv/.dev .venv/.peers: .venv/.%: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[$*]'
	touch $@
