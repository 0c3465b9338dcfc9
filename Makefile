# `make` builds everything, and `make test` runs the tests. Both need only Python 3.11 or later.
PYTHON ?= python3
# Arguments for `predvar run`, as in: make ARGS="toy_variance --config preset=quick"
ARGS ?=
# Optional dependencies, as in: make EXTRAS="cuda slurm"
EXTRAS ?=

UV = .tools/uv/bin/uv
BIN = .venv/bin
# A virtual environment holds its own path, so a moved or copied folder gets a new stamp, and a new one.
HERE := $(shell pwd | cksum | cut -d' ' -f1)
SYNCED = .venv/.synced-$(shell echo $(EXTRAS) | cksum | cut -d' ' -f1)
NEEDS_COMPILER = On Python 3.14, Snakemake's dependency immutables has no wheel, and needs a C compiler and Python's \
	headers. Install those, or delete .venv and run: make PYTHON=python3.13

.PHONY: all figures docs setup test test-fast test-all lint benchmark reference envs

all: setup
	@$(BIN)/predvar run $(ARGS)

# The study's figures, verdicts and report, from its published scores. It needs no data.
figures: setup
	@$(BIN)/predvar run --config preset=study reuse=reference-study

setup: .venv/.at-$(HERE) $(SYNCED)

test: setup
	$(BIN)/pytest -n 2 --dist worksteal

# For use while editing: all but the tests that run Snakemake or are marked as long.
test-fast: setup
	$(BIN)/pytest -n 2 --dist worksteal -m "not (slow or workflow or long)"

test-all: test
	$(UV) sync --frozen --inexact --extra slurm
	$(BIN)/pytest -m slow -v -rs

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/snakefmt --check Snakefile workflow

benchmark: setup .tools/peer/.installed
	$(BIN)/python benchmarks/run.py .tools/peer/bin/python $(ARGS)

reference: setup
	$(BIN)/predvar run --config require_all=true
	$(BIN)/predvar publish

docs: setup
	$(BIN)/python docs/write_tables.py

envs: setup
	$(BIN)/python envs/generate.py

$(UV):
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("predvar needs Python 3.11 or later: make PYTHON=python3.11")'
	@echo Installing uv in .tools/uv
	@$(PYTHON) -m venv .tools/uv
	@.tools/uv/bin/python -m pip install --quiet 'uv>=0.13,<0.14'

.venv/.at-$(HERE): | $(UV)
	@$(UV) venv --quiet --clear --python $(PYTHON) .venv
	@touch $@

$(SYNCED): .venv/.at-$(HERE) pyproject.toml uv.lock
	@$(BIN)/python -c 'import sys; sys.exit(sys.version_info >= (3, 14))' || command -v cc >/dev/null || { echo "$(NEEDS_COMPILER)" >&2; exit 1; }
	@echo Installing the locked packages in .venv
	@$(UV) sync --quiet --frozen --inexact --compile-bytecode $(addprefix --extra ,$(EXTRAS))
	@touch $@

.tools/peer/.installed: benchmarks/peer-requirements.txt | $(UV)
	$(UV) venv --quiet --clear --no-project --python 3.11 .tools/peer
	$(UV) pip install --no-config --python .tools/peer -r $<
	$(UV) pip install --no-config --python .tools/peer --no-deps tf2jax==0.3.6 neural-tangents==0.6.5
	touch $@
