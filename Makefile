PYTHON ?= python3
BIN := .venv/bin
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: setup demo test

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -c constraints.txt -e '.[dev,maps]'
	touch $@

demo: setup
	$(BIN)/python src/train.py problem=tsp trainer.max_time=00:00:02:00 out_dir=$(DEMO)
	$(BIN)/python src/test.py ckpt=$(DEMO)/checkpoints/best.ckpt out_dir=$(DEMO)/test
	$(BIN)/epose solve examples/deliveries.csv --capacity 20 --plot $(DEMO)/deliveries.png
	@echo "Plots: $(DEMO)/convergence.png $(DEMO)/test/routes.png $(DEMO)/deliveries.png"

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2 --dist loadfile
