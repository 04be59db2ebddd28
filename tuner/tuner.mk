# ./tune_gemm. docs/tuner.md is the manual.

TUNER := $(patsubst %,$(BUILD)/%.o,$(wildcard tuner/*.cpp))
$(TUNER): FLAGS = -O0
$(BUILD)/tuner/search.cpp.o: FLAGS = -O2

$(BUILD)/tune_gemm: $(TUNER) $(HARNESS)
	$(Q)$(LINK) $^ -ldl -o $@

.PHONY: tuner clean-tuner
tuner: $(BUILD)/tune_gemm ## ./tune_gemm, which searches for a kernel's best parameters
	@ln -sf $< tune_gemm
	@echo "Ready: ./tune_gemm"

clean: clean-tuner
clean-tuner:
	@rm -f tune_gemm
