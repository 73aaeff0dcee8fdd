PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
PYTEST := $(BIN)/pytest --quiet --dist loadgroup --no-loadscope-reorder

.PHONY: help run demo test test-rules integration lint docs bench

help: ## List these targets
	@awk -F ':.* ## ' '/^[a-z-]+:.* ## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile

run: .venv/.runtime ## Start the gate on the embedded registry, with the example policy
	$(BIN)/compatgate serve --policy examples/policy.yaml

demo: .venv/.test ## Show schema changes, their repairs and bad records through the real Kafka client
	@$(BIN)/python examples/demo.py

test: .venv/.test ## Run the tests that are quick and need only Python
	@$(BIN)/python -m compileall -q rules proxy # Compile once, because the tests start many gates.
	$(PYTEST) --numprocesses 2

test-rules: .venv/.test ## Run only the quick tests of the rules, which start no server
	$(PYTEST) --numprocesses 2 tests/rules

integration: .venv/.dev ## Run the slow tests, and those that need real registries, clients and servers
	$(PYTEST) --numprocesses 3 -m integration # Many of these tests wait for a server or a clock.

lint: .venv/.lint ## Check style, types and the import layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.runtime ## Generate docs/rules.md from the rule catalogue
	$(BIN)/compatgate rules --format markdown > docs/rules.md

bench: .venv/.test ## Measure the speed of the rules and of the gate
	$(BIN)/python -m benchmarks.rules
	$(BIN)/python -m benchmarks.command
	$(BIN)/python -m benchmarks.proxy
	$(BIN)/python -m benchmarks.console
	$(BIN)/python -m benchmarks.records
	$(BIN)/python -m benchmarks.producer

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Compatgate needs Python 3.11 or later: set PYTHON=")'
	$(PYTHON) -m venv .venv

# Each empty file below records that one set of dependencies from pyproject.toml is installed.
.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.test .venv/.lint: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	@touch $@ .venv/.runtime

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	@touch $@ .venv/.runtime .venv/.test .venv/.lint
