# The CUDA simulator. Nothing here is built until a kernel is simulated.
# A file is preprocessed, translated to plain C++, compiled with the hooks, and linked to the runtime.

SIMULATOR_HOME := testcpp/trace/cuda
TRANSLATOR := $(BUILD)/$(SIMULATOR_HOME)/translate_cuda
SIMULATOR_RUNTIME := $(call unit,simulator,$(wildcard $(SIMULATOR_HOME)/*.cpp) testcpp/trace/hooks.cpp,-O2)
SIMULATOR := $(TRANSLATOR) $(SIMULATOR_RUNTIME)

$(TRANSLATOR): $(call unit,simulator-translator,$(wildcard $(SIMULATOR_HOME)/translate/*.cpp),-O0)
	@mkdir -p $(@D)
	$(Q)$(LINK) $^ -o $@

# The hooks must see the accesses that the source makes, and each at one address. So the optimiser may inline
# and keep values in registers, but not move loads, nor copy or merge code.
GCC_AS_WRITTEN := -fno-tree-loop-im -fno-thread-jumps -fno-tree-dominator-opts -fno-tree-sink -fno-tree-ch \
                  -fno-aggressive-loop-optimizations -fsanitize=bounds -fno-sanitize-recover=bounds
CLANG_AS_WRITTEN := -fno-unroll-loops -fno-builtin -fsanitize=array-bounds -fno-sanitize-recover=array-bounds \
                    $(foreach option,inline-threshold=100000 enable-tail-merge=false jump-threading-threshold=0 \
                                     pragma-unroll-threshold=0 simplifycfg-sink-common=false simplifycfg-hoist-common=false,-mllvm -$(option))
# A sum that was never set to zero must not be zero by luck. g++ 11 lacks the option.
FILL_VARIABLES := $(if $(CLANG)$(filter-out 11,$(lastword $(VERSIONS))),-ftrivial-auto-var-init=pattern)
SIMULATED_FLAGS = -std=c++20 -fPIC -fvisibility=hidden -w $(CXXFLAGS) -O1 -gdwarf-4 -g1 -fno-strict-aliasing -fwrapv \
                  -fno-threadsafe-statics -fno-optimize-sibling-calls $(FILL_VARIABLES) \
                  $(if $(CLANG),$(CLANG_AS_WRITTEN),$(GCC_AS_WRITTEN)) $(HOOK_FLAGS)

# simulate SOURCE,OBJECT,FLAGS
simulate = $(CXX) $(3) -Ilib/include -I. -isystem $(SIMULATOR_HOME)/include $(SIMULATED_FLAGS) -include cuda_runtime.h \
               -E -x c++ $(1) -o $(basename $(2)).cuda && \
           $(TRANSLATOR) < $(basename $(2)).cuda > $(basename $(2)).ii && \
           $(CXX) $(filter-out -include %.h,$(SIMULATED_FLAGS)) -c $(basename $(2)).ii -o $(2) && rm $(basename $(2)).cuda $(basename $(2)).ii

# link_simulated OBJECTS,OUTPUT. The runtime comes first, so that it is set up before the kernel's own static
# variables, and so that its copies of inline functions, which have no hooks, are the ones that are kept.
link_simulated = $(LINK) $(SHARED) $(SIMULATOR_RUNTIME) $(1) -ldl -o $(2) && $(CXX) --version | sed 1q > $(2).compiler

SIMULATOR_HEADERS := $(shell find $(SIMULATOR_HOME)/include -type f)
$(BUILD)/%.cu.simulated.o: %.cu $(TRANSLATOR) $(SIMULATOR_HEADERS) $(SIMULATOR_HOME)/simulate.mk $(BUILD)/settings
	$(SAY) "  compile $< for the simulator"
	$(Q)$(call simulate,$<,$@,-MMD -MP -MF $(@:.o=.d) -MT $@) && $(note_checksums)

$(BUILD)/%.cu.simulated.so: $(BUILD)/%.cu.simulated.o $(SIMULATOR_RUNTIME)
	$(Q)$(call link_simulated,$<,$@)

# For ./test_gemm, as cpu-kernel in plug_ins.mk.
.PHONY: simulated-cu-kernel
simulated-cu-kernel: $(SIMULATOR)
	$(foreach number,$(basename $(KERNEL_FILES)),\
	    $(call simulate,"$$KERNEL_FILE_$(number)",$(ELSEWHERE)/$(number).o,$(KERNEL_PATH) $(KERNEL_MACROS) -Igpu/cuda $(MORE_FLAGS)) &&) \
	$(call link_simulated,$(patsubst %,$(ELSEWHERE)/%.o,$(basename $(KERNEL_FILES))),$(ELSEWHERE)/kernel.so)

-include testcpp/tests/simulator/tests.mk
