# Each target sets up .venv by itself. Choose the interpreter with `make test PYTHON=python3.12`.
PYTHON ?= python3
CORES ?= all
GRAPHS ?= data/graphs
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin

# A line for each job and the count of the steps, without the lists of files.
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES) --quiet rules host

.PHONY: install demo paper audit test test-long lint bench rehearsal

install: .venv/workflow.installed

# The demo is too short to gain from the profile's longer span, which Snakemake waits out at the end.
demo: .venv/workflow.installed
	$(SNAKEMAKE) --max-jobs-per-timespan 100/1s --configfile configs/demo.yaml

paper: .venv/workflow.installed
	$(SNAKEMAKE)

audit: .venv/workflow.installed
	$(BIN)/giof audit $(STUDY)

test-long: .venv/dev.installed
	$(BIN)/pytest --numprocesses 2 -m long

test: lint
	$(BIN)/pytest --numprocesses 2

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint --configfile configs/demo.yaml

bench: .venv/dev.installed
	for name in propagate sweep floor kernel baselines interfaces; do $(BIN)/python benchmarks/$$name.py $(GRAPHS) || exit; done
	$(BIN)/python benchmarks/batches.py

rehearsal: .venv/workflow.installed
	$(BIN)/python benchmarks/rehearsal.py $(GRAPHS)

$(BIN)/pip:
	@command -v $(PYTHON) >/dev/null || { echo "giof needs Python 3.11 or newer, and found no '$(PYTHON)'. Name one: make PYTHON=python3.11 ..." >&2; exit 1; }
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("giof needs Python 3.11 or newer, but $(PYTHON) is %d.%d. Name a newer one: make PYTHON=python3.11 ..." % sys.version_info[:2])'
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo 'Installing into .venv; the first time takes a few minutes.'
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	@touch $@
