# ./tune_gemm. docs/tuner.md is the manual.

SEARCH := $(BUILD)/testcpp/tuner/search.cpp.o
$(SEARCH): FLAGS = -O2
TUNER := $(call unit,tuner,$(filter-out %/search.cpp,$(wildcard testcpp/tuner/*.cpp)),-O0) $(SEARCH)

$(BUILD)/tune_gemm: $(TUNER) $(HARNESS)
	$(Q)$(LINK) $^ -ldl -o $@

.PHONY: tuner clean-tuner
tuner: $(BUILD)/tune_gemm ## ./tune_gemm, which searches for a kernel's best parameters
	@$(call link_here,tune_gemm)
	@echo "Ready: ./tune_gemm"

clean: clean-tuner
clean-tuner:
	@rm -f tune_gemm
