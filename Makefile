PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
SMOKE ?= .smoke
CONDA ?= micromamba

.PHONY: run test test-slow lint docs smoke

run: .venv/run.stamp
	@$(BIN)/retinue

test: .venv/test.stamp
	$(BIN)/python -m pytest -q -n 4 -m 'not slow and not smoke'

test-slow: .venv/test.stamp
	$(BIN)/python -m pytest -q -n 4 -m 'slow and not smoke'

lint: .venv/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/test.stamp
	$(BIN)/python -m tests.reference.pages

smoke: .venv/test.stamp $(SMOKE)/server/bin/llama-server $(SMOKE)/model.gguf
	RETINUE_LLAMA_SERVER=$(SMOKE)/server/bin/llama-server RETINUE_TEST_MODEL=$(SMOKE)/model.gguf \
		$(BIN)/python -m pytest -v -m smoke tests/models/test_smoke.py

$(SMOKE)/server/bin/llama-server:
	@command -v $(CONDA) >/dev/null || { echo "$(CONDA) is not installed. Install it, or try: make smoke CONDA=conda"; exit 1; }
	$(CONDA) create --yes --quiet --prefix $(abspath $(SMOKE))/server --override-channels -c conda-forge 'llama.cpp=*=cpu*'

$(SMOKE)/model.gguf:
	$(PYTHON) -m venv $(SMOKE)/converter
	$(SMOKE)/converter/bin/python -m pip install --quiet --disable-pip-version-check gguf huggingface-hub safetensors
	$(SMOKE)/converter/bin/python tests/models/make_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Retinue needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/run.stamp: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time, this can take a few minutes."
	$(INSTALL) -e .
	@touch $@

.venv/test.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[dev]'
	@touch $@ .venv/run.stamp
