# The figures of docs/results.md. docs/benchmarks.md is the manual.

.PHONY: figures measure-figures draw-figures

MEASURED := build/figures
SUITES := small medium large skinny course batched
CPU_FIGURES := ladder $(SUITES) clblast strassen scaling
CUDA_FIGURES := ladder squares skinny batched clblast
OPENCL_FIGURES := ladder squares
ALL_FIGURES := $(CPU_FIGURES:%=cpu-%) $(CUDA_FIGURES:%=cuda-%) $(OPENCL_FIGURES:%=opencl-%)
HAVE_CARD = $(and $(HAVE_NVCC),$(shell nvidia-smi -L 2>/dev/null | grep '^GPU'))
FIGURES ?= $(CPU_FIGURES:%=cpu-%) $(if $(HAVE_CARD),$(CUDA_FIGURES:%=cuda-%)) \
           $(if $(shell $(BUILD)/test_gemm --device list 2>/dev/null),$(OPENCL_FIGURES:%=opencl-%))
BUDGET ?= 0.05

# The arguments of each figure. The CPU's library is timed through its dgemm_, like its peers, and a
# batch in one call.
$(foreach suite,$(SUITES),$(eval cpu-$(suite) = $$(LIBRARY).so --suite $(suite)))
cpu-batched = tuned --suite batched
cpu-clblast = $(LIBRARY).so --suite clblast --threads $(CPUS)
cpu-strassen = strassen --sizes 1K,2K,4K
cpu-ladder = step1 step2 step3 --sizes $(CPU_SIZES)
cuda-ladder = cuda --sizes $(GPU_SIZES)
cuda-squares = cuda/tuned --beta 0 --sizes 512,768,1K,1500,2K,3001,4K,8K
$(foreach suite,skinny batched clblast,$(eval cuda-$(suite) = cuda/tuned --beta 0 --suite $(suite)))
opencl-ladder = opencl --sizes $(if $(HAVE_CARD),$(GPU_SIZES),$(CPU_SIZES))
opencl-squares = opencl/tuned --sizes 512,768,1K,1500,2K$(if $(HAVE_CARD),$(comma)3001$(comma)4K$(comma)8K)

figure = $(call measure,$(MEASURED)/$(1),$(2) --budget $(BUDGET))
measure/%: $(LIBRARY).so $(BUILD)/test_gemm
	$(if $($*),,$(error there is no figure '$*': the figures are $(ALL_FIGURES)))
	$(call figure,$*,$($*))
	$(if $(filter cpu-ladder,$*),$(call trace_ladder,$(MEASURED)/$*.traced,step1 step2 step3))

measure/cpu-scaling: $(LIBRARY).so $(BUILD)/test_gemm
	rm -f $(MEASURED)/cpu-scaling.*
	for threads in $$(awk 'BEGIN { for (t = 1; t < $(CPUS); t *= 2) print t }') $(CPUS); do \
	    $(call figure,cpu-scaling.$$threads,$(LIBRARY).so --sizes 2K --threads $$threads) || exit; done

# One at a time, or they would time each other.
measure-figures: $(BUILD)/test_gemm
	@mkdir -p $(MEASURED)
	+@for figure in $(FIGURES); do $(MAKE) --no-print-directory measure/$$figure || exit; done

draw-figures:
	$(Q)scripts/figures $(foreach name,$(ALL_FIGURES),\
	    $(wildcard $(MEASURED)/$(name).csv $(MEASURED)/$(name).*.csv)) -o docs/figures

figures: have-matplotlib ## measure every suite, and redraw docs/figures/
	$(AGAIN) measure-figures
	$(AGAIN) draw-figures
