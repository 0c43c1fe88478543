# Every target does its own set-up. PYTHON chooses the interpreter; PYTEST_ARGS goes to pytest.
export PYTHON ?= python3
# A sourced ROS offers pytest plugins that cannot be imported inside the virtual environment.
export PYTEST_DISABLE_PLUGIN_AUTOLOAD = 1

.PHONY: demo test test-core test-ros lint
.NOTPARALLEL:

demo: .venv/.runtime
	.venv/bin/vg3d demo

test: test-core test-ros

test-core: .venv/.dev .venv/.compilers
	.venv/bin/pytest --ignore=test/ros $(PYTEST_ARGS)

test-ros: .venv/.dev
	test/ros/run.sh $(PYTEST_ARGS)

lint: .venv/.dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

.venv/.runtime: setup.py scripts/create_venv.sh
	scripts/create_venv.sh
	@touch $@

.venv/.dev: .venv/.runtime
	.venv/bin/python -m pip install --editable '.[dev]'
	bash -c 'source scripts/system_packages.sh; need libportaudio2 .venv/bin/python -c "import sounddevice"'
	@touch $@

.venv/.compilers: scripts/install_compilers.sh | .venv/.dev
	scripts/install_compilers.sh
	@touch $@

# The one target that sets nothing up: it uses PYTHON as it is, since GPU machines often have no network.
.PHONY: test-gpu
test-gpu:
	scripts/test_gpu.sh $(PYTEST_ARGS)
