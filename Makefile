PYTHON ?= python3
REPLAYS ?= games.replays
BIN := .venv/bin
READY := .venv/ready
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

bench: $(READY)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench]"
	$(BIN)/python benchmarks/speed.py "$(REPLAYS)" "$(GAME)"

zoo: $(READY)
	$(BIN)/sportsim zoo train --replays "$(REPLAYS)" --out runs --install

cards: $(READY)
	$(BIN)/sportsim zoo cards --replays "$(REPLAYS)" --docs docs

plays: $(READY)
	$(BIN)/sportsim zoo plays --out replays/demo-basketball --overwrite
	$(BIN)/sportsim zoo plays --policy soccer/playmaker --count 12 --out replays/demo-soccer --overwrite
	$(BIN)/sportsim render playmaker --replays demo-basketball --out docs/play.gif --width 720 --overwrite

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
