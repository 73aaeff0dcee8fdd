PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: run demo test integration lint docs bench

run: .venv/.runtime ## Start the gate on the embedded registry, with the example policy
	$(BIN)/compatgate serve --policy examples/policy.yaml

demo: .venv/.dev ## Play a short story through the real Kafka client
	@$(BIN)/python examples/demo.py

test: .venv/.dev ## Everything that is quick and needs only Python
	@$(BIN)/python -m compileall -q rules proxy # the tests start many gates
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile

integration: .venv/.dev ## Real registries, clients and servers, and the slow tests
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile -m integration

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.runtime ## Write the page that is made from the rule catalogue
	$(BIN)/compatgate rules --format markdown > docs/rules.md

bench: .venv/.dev
	$(BIN)/python -m benchmarks.rules
	$(BIN)/python -m benchmarks.proxy

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Compatgate needs Python 3.11 or later: set PYTHON=")'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	@touch $@ .venv/.runtime
