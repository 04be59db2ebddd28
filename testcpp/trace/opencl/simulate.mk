# OpenCL rungs in the CUDA simulator, which finds their races. They need no OpenCL driver for that.

OPENCL_TRANSLATOR := $(BUILD)/testcpp/trace/opencl/translate_opencl
$(BUILD)/testcpp/trace/opencl/translate.cpp.o $(BUILD)/testcpp/trace/cuda/translate/tokens.cpp.o: FLAGS = -O0
$(OPENCL_TRANSLATOR): $(BUILD)/testcpp/trace/opencl/translate.cpp.o $(BUILD)/testcpp/trace/cuda/translate/tokens.cpp.o
	$(Q)$(LINK) $^ -o $@

# The macros that a driver would define, and none of the host's.
AS_OPENCL_C := -x c -undef -nostdinc -w -D__OPENCL_VERSION__=120 -D__OPENCL_C_VERSION__=120 -Dcl_khr_fp64=1
REAL = $(if $(filter s,$(PRECISION)),float,double)

# For ./test_gemm, as cl-kernel in gpu/opencl/opencl.mk. sed turns the preprocessor's line markers into directives.
# In any other locale, a Mac's sed stops at a byte that is not UTF-8.
.PHONY: simulated-cl-kernel
simulated-cl-kernel: SIMULATED_FLAGS += -Wno-narrowing -Wno-psabi # C allows narrowing in a braced list
simulated-cl-kernel: $(OPENCL_TRANSLATOR) $(SIMULATOR)
	$(CXX) -E $(AS_OPENCL_C) $(KERNEL_PATH) -Igpu/opencl \
	    $(foreach number,$(basename $(KERNEL_FILES)),-include "$$KERNEL_FILE_$(number)") /dev/null -o $(ELSEWHERE)/kernel.cl
	$(OPENCL_TRANSLATOR) < $(ELSEWHERE)/kernel.cl | LC_ALL=C sed 's/^# \([0-9]* ".*"\).*/#line \1/' > $(ELSEWHERE)/kernel.cu
	$(call simulate,$(ELSEWHERE)/kernel.cu,$(ELSEWHERE)/kernel.o,-DGEMMLAB_REAL=$(REAL))
	$(call link_simulated,$(ELSEWHERE)/kernel.o,$(ELSEWHERE)/kernel.so)
