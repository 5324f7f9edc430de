# Each target sets up what it needs in $(VENV).
VENV ?= .venv
PYTHON ?= python3
CONSTRAINTS ?= constraints.txt
INSTALL = $(VENV)/bin/uv pip install --quiet --python $(VENV) --constraint $(CONSTRAINTS) --editable
export PATH := $(abspath $(VENV))/bin:$(PATH)
unexport PYTHONDONTWRITEBYTECODE  # uv leaves it to the first import to compile a module

.PHONY: demo test pytest test-lowest lint

demo: $(VENV)/installed
	$(VENV)/bin/dbics demo --out demo

test: lint pytest

# Idle matrix threads spin, which slows the other worker tenfold.
pytest: $(VENV)/installed-for-tests
	MKL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=PASSIVE \
		$(VENV)/bin/pytest --numprocesses 2 --dist worksteal --durations 10

# The tests again, with the lowest version that setup.cfg allows of each package.
test-lowest:
	mkdir -p build
	sed -nE 's/^ +([a-z0-9-]+)(\[.*\])?>=([0-9.]+).*/\1==\3/p' setup.cfg > build/lowest.txt
	NUMBA_CACHE_DIR=$(abspath build/lowest/kernels) \
		$(MAKE) pytest VENV=build/lowest CONSTRAINTS=build/lowest.txt

lint: $(VENV)/installed-for-tests
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	mkdir -p build/t && ln -sfn ../.. build/t/dbics
	MYPYPATH=build/t $(VENV)/bin/mypy --explicit-package-bases \
		$(addprefix -p dbics.,schemas etl training scoring jobs)

# uv is several times quicker than pip. pip gets torch, since its settings may name a smaller build.
$(VENV)/bin/uv:
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --no-deps --no-compile --constraint $(CONSTRAINTS) torch uv

$(VENV)/installed: setup.cfg $(CONSTRAINTS) | $(VENV)/bin/uv
	$(INSTALL) .
	touch $@

$(VENV)/installed-for-tests: setup.cfg $(CONSTRAINTS) | $(VENV)/bin/uv
	$(INSTALL) '.[test]'
	touch $@
