PYTHON ?= python3
REPLAYS ?= games.replays
BIN := .venv/bin
READY := .venv/ready
UV ?= $(or $(shell command -v uv),.uv/bin/uv)
INSTALL = $(UV) pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable
GAME ?= $(firstword $(wildcard sportvu-games/*.7z))

.PHONY: demo test lint bench zoo cards plays

demo: $(READY)
	$(BIN)/sportsim demo

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY) | $(UV)
	$(INSTALL) ".[bench]"
	$(BIN)/python benchmarks/speed.py "$(REPLAYS)" "$(GAME)"

zoo: $(READY)
	$(BIN)/sportsim zoo train --replays "$(REPLAYS)" --out runs --install

cards: $(READY)
	$(BIN)/sportsim zoo cards --replays "$(REPLAYS)" --docs docs

plays: $(READY)
	$(BIN)/sportsim zoo plays --out replays/demo-basketball --overwrite
	$(BIN)/sportsim zoo plays --policy soccer/playmaker --count 12 --out replays/demo-soccer --overwrite
	rm -f docs/play.gif
	$(BIN)/sportsim render playmaker --replays demo-basketball --out docs/play.gif --width 720

$(READY): .venv/pyvenv.cfg pyproject.toml constraints.txt | $(UV)
	$(INSTALL) ".[dev]"
	touch $@

# A .venv that another Python made is rebuilt. uv finds or installs the Python of .python-version.
ifneq ($(shell $(BIN)/python -c 'import sysconfig; print(sysconfig.get_python_version())' 2> /dev/null),$(strip $(shell cat .python-version)))
.PHONY: .venv/pyvenv.cfg
endif
.venv/pyvenv.cfg: | $(UV)
	$(UV) venv --quiet --clear --seed .venv

# pip runs outside the checkout, where a version manager does not ask for a Python that is not installed yet.
.uv/bin/uv:
	cd / && $(PYTHON) -m pip install --quiet --target "$(CURDIR)/.uv" uv
