# Each target sets up what it needs in $(VENV).
VENV ?= .venv
PYTHON ?= python3
INSTALL = $(VENV)/bin/pip install --quiet --constraint constraints.txt --editable
export PATH := $(abspath $(VENV))/bin:$(PATH)

.PHONY: demo test lint

demo: $(VENV)/installed
	$(VENV)/bin/dbics demo --out demo

test: lint
	$(VENV)/bin/pytest --numprocesses 2 --dist worksteal

lint: $(VENV)/installed-for-tests
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	mkdir -p build/t && ln -sfn ../.. build/t/dbics
	MYPYPATH=build/t $(VENV)/bin/mypy --explicit-package-bases \
		$(addprefix -p dbics.,schemas etl training scoring jobs)

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: setup.cfg constraints.txt | $(VENV)/bin/pip
	$(INSTALL) .
	touch $@

$(VENV)/installed-for-tests: setup.cfg constraints.txt | $(VENV)/bin/pip
	$(INSTALL) '.[test]'
	touch $@
