# Needs only Python 3.11 or later. Choose another interpreter with `make test PYTHON=python3.13`.
PYTHON ?= python3
BIN := .venv/bin
EXTRAS := postgres,clickhouse,bigquery,redshift,sqlite,mysql,snowflake,trino,hive,databricks,lake,javascript

.PHONY: demo test test-full test-oldest lint fuzz bench reference

demo: .venv/base.stamp
	$(BIN)/meta-qa demo

test: .venv/dev.stamp
	$(BIN)/pytest -n 2

test-full: .venv/dev.stamp
	$(BIN)/pytest -n 2 -m "full or not full"

# The default tests, with each dependency at its lower bound.
test-oldest: .venv/dev.stamp
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .cache/oldest
	$(BIN)/uv pip install --quiet --python .cache/oldest --editable '.[dev,$(EXTRAS)]'
	$(BIN)/uv pip install --quiet --python .cache/oldest --upgrade --resolution lowest-direct --editable '.[$(EXTRAS)]'
	.cache/oldest/bin/pytest -n 2

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

fuzz: .venv/dev.stamp
	META_QA_FUZZ=100 $(BIN)/pytest -n 2 -m "full or not full" -k fuzz

bench: .venv/dev.stamp
	$(BIN)/python -m tools.benchmarks.speed
	$(BIN)/python -m tools.benchmarks.checks --rows 1000000
	$(BIN)/python -m tools.benchmarks.compare --rows 1000000 --only meta-qa
	$(BIN)/python -m tools.benchmarks.nightly_bill
	$(BIN)/python -m tools.benchmarks.lake
ifdef RACE
	$(BIN)/python -m tools.benchmarks.monitor_speed $(RACE)
	META_QA=$(BIN)/meta-qa $(BIN)/python -m tools.benchmarks.race_untuned $(RACE)
endif
	$(BIN)/python -m tools.benchmarks.checks

reference: .venv/dev.stamp
	$(BIN)/python -m tools.reference

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/base.stamp: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev.stamp: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev,$(EXTRAS)]'
	touch $@ .venv/base.stamp
