# make chart. docs/charts.md is the manual.

.PHONY: chart have-matplotlib

CPUS = $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
# measure FILE,ARGUMENTS. A kernel that fails is drawn as failed, so only bad usage stops the run.
measure = $(BUILD)/test_gemm $(2) --csv $(1).csv || [ $$? = 1 ]

# Says what to install before any time is spent on measuring.
have-matplotlib:
	@$(PYTHON) scripts/plot --help > /dev/null

CHART := build/chart
ON_GPU = $(shell grep -s cuda $(BUILD)/selection || \
                 { grep -qs opencl $(BUILD)/selection && $(BUILD)/test_gemm --device list | grep '^[*] [^ ]* *gpu'; })
CPU_SIZES := 32,64,128,256,512,1K
GPU_SIZES := 256,512,1K,2K,4K

chart: have-matplotlib $(BUILD)/test_gemm | $(filter step% all cuda opencl gpu,$(MAKECMDGOALS)) ## time what `make` last built, and draw it in build/chart/
	@rm -rf $(CHART); mkdir -p $(CHART)
	$(Q)$(call measure,$(CHART)/results,$(or $(ARGS),--sizes $(if $(ON_GPU),$(GPU_SIZES),$(CPU_SIZES))))
	$(Q)$(if $(ARGS)$(shell grep -sE 'cuda|opencl' $(BUILD)/selection)$(filter 1,$(CPUS)),,$(call measure,$(CHART)/threads,--sizes 1K --threads $(CPUS)))
	$(Q)$(PYTHON) scripts/plot $(CHART)/*.csv -o '$(CHART)/{}.png' -o $(CHART)/report.html

# A handout has none of these, and so offers none of their targets.
-include scripts/figures.mk scripts/tests.mk scripts/mutants.mk testcpp/bench/bench.mk
