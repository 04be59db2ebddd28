# The scripts' tests and formatting.

.PHONY: test-scripts test-timed-scripts format-scripts
test-scripts test-timed-scripts: $(BUILD)/test_gemm $(call rungs,step1) $(CPU_PEAK)
test-scripts: ## the Python scripts
	BUILD=$(BUILD) build/venv/bin/python3 -m pytest -q --durations=12 -m 'not timed' scripts/tests
test-timed-scripts:
	BUILD=$(BUILD) build/venv/bin/python3 -m pytest -q -m timed scripts/tests

format: format-scripts
format-scripts:
	@build/venv/bin/ruff format --quiet scripts $(PYTHON_SCRIPTS)
