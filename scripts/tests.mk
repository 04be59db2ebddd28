# The scripts' tests and formatting.

.PHONY: test-scripts format-scripts
test-scripts: $(BUILD)/test_gemm $(call rungs,step1) $(CPU_PEAK) ## the Python scripts
	BUILD=$(BUILD) build/venv/bin/python3 -m pytest -q scripts/tests

format: format-scripts
format-scripts:
	@build/venv/bin/ruff format --quiet scripts $(PYTHON_SCRIPTS)
