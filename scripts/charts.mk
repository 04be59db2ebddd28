# make chart. docs/charts.md is the manual.

.PHONY: chart have-matplotlib

CPUS = $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
# measure FILE,ARGUMENTS. A kernel that fails is drawn as failed, so only bad usage stops the run.
measure = $(BUILD)/test_gemm $(2) --csv $(1).csv || [ $$? = 1 ]
# trace_ladder FILE,KERNELS, for the roofline. The kernels have been checked already, so one case will do.
trace_ladder = $(BUILD)/test_gemm $(2) --case 8x8x8 --sizes 1K --counts $(1).csv > /dev/null || [ $$? = 1 ]

# Says what to install before any time is spent on measuring.
have-matplotlib:
	@$(PYTHON) scripts/plot --help > /dev/null

CHART := build/chart
selected = $(shell grep -sE '$(1)' $(BUILD)/selection)
ON_GPU = $(or $(and $(call selected,cuda),$(CARDS)),\
              $(and $(call selected,opencl),$(shell $(BUILD)/test_gemm --device list | grep '^[*] [^ ]* *gpu')))
ON_CPU_LADDER = $(if $(ARGS)$(call selected,cuda|opencl),,yes)
CPU_SIZES := 32,64,128,256,512,1K
GPU_SIZES := 256,512,1K,2K,4K
# With no card, CUDA runs in the simulator, whose counts hardly change with the size.
CHART_SIZES = $(if $(ON_GPU),$(GPU_SIZES),$(if $(call selected,cuda),256,$(CPU_SIZES)))

chart: have-matplotlib $(BUILD)/test_gemm | $(filter step% all cuda opencl gpu,$(MAKECMDGOALS)) ## time what `make` last built, and draw it in build/chart/
	@rm -rf $(CHART); mkdir -p $(CHART)
	$(Q)$(call measure,$(CHART)/results,$(or $(ARGS),--sizes $(CHART_SIZES)))
	$(Q)$(if $(ON_CPU_LADDER),$(call trace_ladder,$(CHART)/counts))
	$(Q)$(if $(and $(ON_CPU_LADDER),$(filter-out 1,$(CPUS))),$(call measure,$(CHART)/threads,--sizes 1K --threads $(CPUS)))
	$(Q)$(PYTHON) scripts/plot $(CHART)/*.csv -o '$(CHART)/{}.png' -o $(CHART)/report.html

# A handout has none of these, and so offers none of their targets.
-include scripts/figures.mk scripts/tests.mk scripts/mutants.mk testcpp/bench/bench.mk
