# Every target sets up what it needs. `make demo` and `make test` need only Python and make.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# Tests and benchmarks start thousands of interpreters, and PYTHONDONTWRITEBYTECODE may be set.
COMPILE := -m compileall -q src tests
PYTEST := -m pytest -n 2 --dist worksteal

.PHONY: demo test test-extended test-exhaustive test-versions lint stub field benchmarks docs

demo: .venv/core
	$(BIN)/envmeter throughput CartPole-v1

test: .venv/dev
	$(BIN)/python $(COMPILE)
	$(BIN)/python $(PYTEST)

# Also needs micromamba, and the system packages that .ci/run names.
TEST_VENVS := .venv/dev $(addprefix .venvs/,$(addsuffix /ready,jax gym gymnasium029 gymnasium10 trainers rllib text verifiers graders isaac compilergym))
test-extended: $(TEST_VENVS)
	$(BIN)/python $(COMPILE)
	$(BIN)/pytest -n 2 --dist loadfile -m 'extended and not exhaustive'

test-exhaustive: $(TEST_VENVS)
	$(BIN)/python $(COMPILE)
	$(BIN)/pytest -n 2 --dist loadfile -m exhaustive

test-versions: .venvs/lowest/ready .venvs/newest/ready
	set -e; for each in $(^D); do $$each/bin/python $(COMPILE); $$each/bin/python $(PYTEST) @tests/core.txt; done

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

stub: .venv/dev
	$(BIN)/python tests/options/stub.py

# Also needs micromamba. The scorecards build their own venvs, of about 6 GB.
field: .venv/dev .venvs/graders/ready .venvs/trl10/ready
	$(BIN)/python field/environments.py
	$(BIN)/python field/environments.py --table field/environments_held_out.toml
	$(BIN)/python field/reports.py
	$(BIN)/python field/reports.py --table field/reports_held_out.toml
	$(BIN)/python field/graders.py

# About three hours. Run nothing else meanwhile.
benchmarks: .venv/dev $(addprefix .venvs/,$(addsuffix /ready,jax gym text trainers rllib puffer isaac compilergym))
	$(BIN)/python $(COMPILE)
	set -e; for each in benchmarks/bench_*.py; do $(BIN)/python $$each; done

docs: .venv/dev
	$(BIN)/python docs/examples/run.py

.venv/core: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) --editable .
	touch $@

.venv/dev: .venv/core
	$(BIN)/python $(INSTALL) torch==2.13.0
	$(BIN)/python $(INSTALL) --editable '.[all,sb3,dev]'
	touch $@

# These hold no envmeter: they are what `--python` is tested with.
# Brax 0.14 fails on MuJoCo 4, and Jumanji needs dm-tree without saying so.
PACKAGES_jax := jax==0.10.2 gymnax==1.1.0 brax==0.14.2 playground==0.2.0 mujoco==3.17.0 \
	mujoco-mjx==3.17.0 jumanji==1.1.2 dm-tree pgx==2.6.0 craftax==1.6.1
PACKAGES_gym := gym==0.23.1 pygame-ce==2.5.8
PACKAGES_text := gem-llm==0.1.0 reasoning-gym==0.1.23 textarena==0.7.4
PACKAGES_verifiers := verifiers==0.4.0
PACKAGES_graders := skyrl-gym==0.4.0 inspect-ai==0.3.298 inspect-evals==0.26.0 math-verify==0.9.0 \
	mathruler==0.1.0 pylatexenc transformers==5.27.1
PACKAGES_trl10 := math-verify==0.9.0 transformers==5.27.1
# The rest of what these require is a GPU stack, which their graders do not use.
ALONE_graders := verl==0.9.1 trl==1.20.0
ALONE_trl10 := trl==1.0.0
# These go on the path of .venv's Python, in front of its own packages.
PACKAGES_gymnasium029 := --no-deps gymnasium==0.29.1
PACKAGES_gymnasium10 := --no-deps gymnasium==1.0.0
PACKAGES_trainers := --no-deps tianshou==2.1.0 skrl==2.1.1 rl_zoo3==2.9.2 sb3_contrib==2.9.2 \
	deepdiff==7.0.1 ordered-set h5py numba==0.68.1 overrides sensai-utils tensorboard absl-py \
	optuna colorlog shimmy sb3-team-hf-integration wasabi
PACKAGES_puffer := --no-deps pufferlib==2.0.2 gym==0.23.1 gym-notices
UV_INSTALL = $(BIN)/uv pip install --quiet --compile-bytecode --python $(@D)
CONDA_CREATE = rm -rf $(@D) && micromamba create -qy -p $(abspath $(@D)) -c conda-forge
TEST_TOOLS := pytest==9.2.0 pytest-xdist==3.9.0 pytest-timeout==2.4.0 hypothesis==6.177.3

.venvs/%/ready: | .venv/dev
	$(PYTHON) -m venv --without-pip $(@D)
	$(UV_INSTALL) $(PACKAGES_$*)
	$(if $(ALONE_$*),$(UV_INSTALL) --no-deps $(ALONE_$*))
	touch $@

.venvs/rllib/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet torch==2.13.0
	$(@D)/bin/python -m pip install --quiet 'ray[rllib]==2.61.0'
	touch $@

.venvs/isaac/ready: | .venv/dev
	$(CONDA_CREATE) python=3.12 'pytorch=2.13.0=cpu_generic*'
	$(UV_INSTALL) --no-deps isaaclab==3.0.0
	$(UV_INSTALL) warp-lang==1.17.0 'newton[sim]==1.6.1' newton-usd-schemas usd-exchange==3.0.1 \
		gymnasium hydra-core lazy_loader prettytable psutil scipy trimesh h5py rich tqdm packaging \
		pillow matplotlib requests tensorboard
	touch $@

# Gym 0.21, which CompilerGym needs, builds only with old tools.
.venvs/compilergym/ready: | .venv/dev
	$(CONDA_CREATE) python=3.10 pip clang=10.0.0 llvm-tools=10.0.0
	$(@D)/bin/python -m pip install --quiet 'pip<24.1' setuptools==65.5.0 wheel==0.38.4
	$(@D)/bin/python -m pip install --quiet --no-build-isolation compiler-gym==0.2.5 'numpy<1.24' \
		'pydantic<2' 'protobuf<3.21'
	$(BIN)/python tests/simulators/offline.py
	touch $@

.venvs/lowest/ready: pyproject.toml | .venv/dev
	$(PYTHON) -m venv --clear --without-pip $(@D)
	$(UV_INSTALL) --resolution lowest-direct --editable . $(TEST_TOOLS)
	touch $@

NEWEST := 3.15
.venvs/newest/ready: pyproject.toml | .venv/dev
	rm -rf $(@D)
	if command -v micromamba; then micromamba create -qy -p $(abspath $(@D)) -c conda-forge python=$(NEWEST); \
	else $(BIN)/uv venv --python $(NEWEST) $(@D); fi
	$(UV_INSTALL) --editable . $(TEST_TOOLS)
	touch $@
