PYTHON ?= $(firstword $(foreach name,python3 python3.14 python3.13 python3.12 python3.11 python,$(shell \
	$(name) -c 'import sys; sys.version_info >= (3, 11) and print("$(name)")' 2>/dev/null)))
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest -q -n auto --dist worksteal
# `make test MARKED=` runs the toolchains' tests too.
MARKED = not toolchain
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check

# Without cached bytecode, every start of pdks would compile all of it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-toolchains lint benchmark review-benchmark local-model binary

demo: .venv/.installed
	@$(BIN)/python examples/demo.py

test: .venv/.installed-test
	$(PYTEST) -m '$(MARKED)'

test-toolchains: .venv/.installed-test
	$(PYTEST) -m toolchain

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/.installed-test
	PYTHONPATH=tests $(BIN)/python benchmarks/verify.py
	PYTHONPATH=tests $(BIN)/python benchmarks/passing_change.py
	PYTHONPATH=tests $(BIN)/python benchmarks/line_coverage.py
	PYTHONPATH=tests $(BIN)/python benchmarks/builds.py
	PYTHONPATH=tests $(BIN)/python benchmarks/services.py
	PYTHONPATH=tests $(BIN)/python benchmarks/shards.py
	PYTHONPATH=tests $(BIN)/python benchmarks/team_ledger.py
	PYTHONPATH=tests $(BIN)/python benchmarks/covenants.py
	PYTHONPATH=tests $(BIN)/python benchmarks/hooks.py
	PYTHONPATH=tests $(BIN)/python benchmarks/gates.py
	PYTHONPATH=tests $(BIN)/python benchmarks/memory.py
	PYTHONPATH=tests $(BIN)/python benchmarks/lessons.py
	PYTHONPATH=tests $(BIN)/python benchmarks/habits.py

review-benchmark: .venv/.installed
	$(BIN)/python benchmarks/review.py $(MANIFEST) $(CLONES) $(FLAGS)

local-model: .venv/.installed
	$(INSTALL) -r examples/local_model/requirements.txt
	$(BIN)/python examples/local_model/run.py

binary: $(BIN)/pip
	$(BIN)/python release/binary.py

$(BIN)/pip:
	$(if $(PYTHON),,$(error Python 3.11 or later was not found. Install it, or set PYTHON))
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable '.[test,$*]'
	@touch $@ .venv/.installed .venv/.installed-test
