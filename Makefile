# Each target sets up what it needs in .venv. Nothing here needs root.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed .venv/.compiled
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
BESIDE := ising tokenizer data_scripts model_cards
KERNELS := $(shell grep -rl --include='*.py' goformer._support.jit goformer)

# pip leaves the libraries uncompiled, so without this every process would compile torch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo play test test-all lint clean

demo: $(READY)
	$(BIN)/goformer demo

play: $(READY)
	$(BIN)/goformer serve

test: $(READY)
	$(PYTEST) -m "not slow" $(ARGS)

test-all: $(READY)
	$(PYTEST) $(ARGS)

# import-linter and mypy need the package in its installed shape, so they check a tree of links.
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed/goformer
	ln -s $(addprefix ../../../,$(wildcard goformer/*) $(BESIDE)) build/typed/goformer
	cd build/typed && ../../$(BIN)/lint-imports --no-cache ../../pyproject.toml
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml \
		--cache-dir ../../.mypy_cache goformer ../../benchmarks

clean:
	rm -rf .venv build dist *.egg-info

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile -c constraints.txt -e '.[dev]'
	touch $@

# Numba does not notice when a function that it inlined from another file has changed.
.venv/.compiled: $(KERNELS) | .venv/.installed
	find goformer -name '*.nb[ic]' -delete
	touch $@
