PYTHON ?= python3
BIN := .venv/bin
BROWSER_TESTS := tests/web/test_page.py tests/web/test_widget.py

.PHONY: demo test test-browsers lint bench

demo: .venv/.installed
	$(BIN)/tse demo

# The tests start hundreds of processes, and often wait for them.
test: .venv/.installed-dev
	$(BIN)/python -m compileall -q search tse_spider
	$(BIN)/pytest -q -n 3 --dist worksteal

# Playwright 1.65 and 1.66 send a command that Firefox 153 does not know.
test-browsers: .venv/.installed-dev
	TSE_TEST_LATENCY_MS=150 $(BIN)/pytest -q $(BROWSER_TESTS)
	$(BIN)/pip install --quiet --upgrade --target .venv/firefox 'playwright==1.64.*'
	PYTHONPATH=.venv/firefox TSE_TEST_BROWSER=firefox-esr $(BIN)/pytest -q $(BROWSER_TESTS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-bench
	$(BIN)/python -m bench $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
