CORPUS ?= ../shared/corpus
BIN := .venv/bin
BOOTSTRAP_UV := .uv/bin/uv
UV ?= $(if $(shell command -v uv),uv,$(BOOTSTRAP_UV))
UV_PREREQUISITE := $(filter $(BOOTSTRAP_UV),$(UV))
UV_INSTALL := $(UV) pip install --python .venv --constraints constraints.txt

# Trust the same certificates as pip, and allow for a proxy that buffers PyTorch's large wheels.
export UV_TLS_CA_STORE ?= system,bundled
export UV_HTTP_TIMEOUT ?= 180

.PHONY: run test lint models constraints install install-dev

# Without the network, setup says what is missing and the app runs on the bundled model.
run: install
	@test -e .venv/set-up || { $(BIN)/fintweet setup; touch .venv/set-up; }
	$(BIN)/fintweet app $(ARGS)

# loadfile keeps a module's server or cluster in one worker. Spinning OpenMP threads would take
# CPU time from the other worker.
test: install-dev
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

# Retrains everything in models/ and rebuilds the cards.
models: install
	$(BIN)/fintweet setup
	$(BIN)/fintweet setup --word2vec
	for name in baseline fast deberta; do \
		$(BIN)/fintweet train $(CORPUS) --recipe $$name -o models/$$name || exit; done
	$(BIN)/fintweet benchmark accuracy --data $(CORPUS) --update-cards > /dev/null

# Pins the requirements of pyproject.toml for every platform. ARGS=--upgrade updates existing pins.
constraints: | $(UV_PREREQUISITE)
	$(UV) pip compile pyproject.toml --all-extras --universal --quiet --no-annotate \
		--python-version $$(cat .python-version) --custom-compile-command 'make constraints' \
		--output-file constraints.txt $(ARGS)

install: .venv/installed

install-dev: .venv/installed-dev

# Any Python 3 can install uv. It starts in / because pyenv's python3 fails in a directory whose
# .python-version is not installed.
$(BOOTSTRAP_UV):
	cd / && python3 -m venv --clear "$(CURDIR)/.uv"
	.uv/bin/python -m pip install --quiet --constraint constraints.txt uv

# uv finds the Python in .python-version, or downloads it.
.venv/pyvenv.cfg: .python-version | $(UV_PREREQUISITE)
	$(UV) venv --clear .venv

# The CPU build, if installed first, satisfies the torch pin. Otherwise the next step takes PyPI's,
# or the build that UV_TORCH_BACKEND names.
.venv/torch-selected: constraints.txt .venv/pyvenv.cfg | $(UV_PREREQUISITE)
	@test -n "$$UV_TORCH_BACKEND" || nvidia-smi --list-gpus > /dev/null 2>&1 \
		|| UV_HTTP_TIMEOUT=30 $(UV_INSTALL) --no-deps --torch-backend cpu torch \
		|| echo "PyTorch's CPU build is unavailable. Installing PyPI's build instead."
	@touch $@

.venv/installed: pyproject.toml .venv/torch-selected
	$(UV_INSTALL) $(INSTALL_ARGS) --editable .
	-@$(BIN)/python -m compileall -q detector
	@touch $@

.venv/installed-dev: pyproject.toml .venv/torch-selected
	$(UV_INSTALL) $(INSTALL_ARGS) --editable '.[dev,research,ray]'
	-@$(BIN)/python -m compileall -q detector
	@touch .venv/installed $@
