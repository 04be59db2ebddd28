# make mutants. docs/mutation.md is the manual.

.PHONY: mutants
mutants: ## give ./test_gemm mutants of every CPU rung, and account for each that passes
	$(Q)scripts/mutate --build $(BUILD) $(ARGS)

mutants test-scripts: $(BUILD)/test_gemm $(BUILD)/sanitizer_host $(CPU_ENTRY)
