# Every target sets up what it needs. `make demo` and `make test` need only Python and make.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test test-extended lint benchmarks

demo: .venv/core
	$(BIN)/envmeter throughput CartPole-v1

test: .venv/dev
	$(BIN)/pytest -n 2 --dist worksteal

# Also needs the system packages that .ci/run names.
test-extended: .venv/dev .venvs/jax/ready .venvs/gym/ready .venvs/rllib/ready
	$(BIN)/pytest -n 2 --dist loadfile -m extended

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# About two hours. Run nothing else meanwhile.
benchmarks: .venv/dev .venvs/jax/ready .venvs/gym/ready .venvs/third/ready
	set -e; for each in benchmarks/bench_*.py; do $(BIN)/python $$each; done

.venv/core: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) --editable .
	touch $@

.venv/dev: .venv/core
	$(BIN)/python $(INSTALL) torch==2.13.0
	$(BIN)/python $(INSTALL) --editable '.[all,sb3,dev]'
	touch $@

# These hold no envmeter: they are what `--python` is tested with.
.venvs/jax/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet gymnax==1.1.0 jax==0.10.2
	touch $@

.venvs/gym/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet gym==0.23.1 pygame-ce==2.5.8
	touch $@

.venvs/rllib/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet torch==2.13.0
	$(@D)/bin/python -m pip install --quiet 'ray[rllib]==2.61.0'
	touch $@

# Environments by others, for the benchmark of `check`.
.venvs/third/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet crafter==1.8.3 highway-env==1.12.2 metaworld==3.1.2 mo-gymnasium==1.3.3
	touch $@
