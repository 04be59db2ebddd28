# How a CPU kernel's source becomes a plug-in for ./test_gemm.

# Apple's clang knows OpenMP, but not its option, and comes without its library. Homebrew has one.
APPLE_CLANG := $(and $(APPLE),$(CLANG))
LIBOMP := $(if $(APPLE_CLANG),$(firstword $(wildcard $(addsuffix /opt/libomp,$(HOMEBREW_PREFIX) /opt/homebrew /usr/local))))
OPENMP := $(if $(APPLE_CLANG),-Xpreprocessor -fopenmp $(LIBOMP:%=-I%/include),-fopenmp)
OPENMP_LIBRARY := $(if $(APPLE_CLANG),$(LIBOMP:%=-L%/lib) -lomp,-fopenmp)
RUNG_FLAGS = -O3 -g1 $(NATIVE) -ffp-contract=fast $(if $(X86),-mprefer-vector-width=512) $(OPENMP)
# SIMD is step 3's idea. Until then the compiler may not add it, so that each gain has one cause.
flags_for = $(RUNG_FLAGS) $(if $(filter step1/% step2/%,$(1)),-fno-tree-vectorize -fno-tree-slp-vectorize)
FLAGS = $(call flags_for,$<)

# The second build, which is checked too. It hardly optimises, since that can hide a race. clang's -Og still
# does too much. Its warnings are kept for the tutor.
SECOND_SANITIZERS := -fsanitize=address,bounds,alignment
LIGHTLY_OPTIMISED = $(if $(CLANG),-O0,-Og)
SANITIZED_FLAGS = $(LIGHTLY_OPTIMISED) $(SECOND_SANITIZERS) -fsanitize-recover=bounds -fno-sanitize-recover=alignment -fno-omit-frame-pointer \
                  $(if $(APPLE),,-fstack-clash-protection) -Wno-error -Wall -Wextra -Wfloat-conversion -Wshadow

# OpenMP's library is linked only where it is called, since not every compiler comes with one.
uses_openmp = LC_ALL=C grep -qaE 'GOMP_|__kmpc_|omp_[gs]et_' $(1)
openmp_library = $$($(call uses_openmp,$(1)) && echo $(OPENMP_LIBRARY))
# or_name_openmp FILES: follows a command that compiles or links them, and says what to install if that is why it failed.
or_name_openmp = || { ! { $(call uses_openmp,$(1)) || grep -q 'omp\.h' $(1); } || \
    $(CXX) $(OPENMP) $(CXXFLAGS) -E -x c++ -include omp.h /dev/null > /dev/null 2>&1 || sh scripts/missing openmp >&2; false; }

# float_mark OBJECT,COMMAND: what to add to the link if the object has another course's entry point, on floats.
# COMMAND compiles with the object's source included.
float_mark = $$(LC_ALL=C grep -qaE 'square_dgemm|bl_dgemm|MY_MMult|MyGemm' $(1) && \
    $(2) -w -fsyntax-only testcpp/plugin/takes_floats.h 2> /dev/null && echo -fPIC testcpp/plugin/float_mark.cpp)

# link_plug_in OUTPUT,SOURCE,MORE. Beside the plug-in it notes the compiler and the flags, for the CSV.
link_plug_in = $(CXX) $(SHARED) $^ $(3) $(call openmp_library,$(filter %.o,$^)) $(LINK_FLAGS) -o $(1) \
    $(call or_name_openmp,$(filter %.o,$^)) && { $(CXX) --version | sed 1q; \
    printf '%s\n' $(call quote,$(strip $(call flags_for,$(2)) $(SANITIZE:%=-fsanitize=%) $(CXXFLAGS))); } > $(1).compiler

CPU_ENTRY := $(BUILD)/testcpp/plugin/cpu_entry.cpp.o
$(CPU_ENTRY): FLAGS = -O2 # for any processor

# ---- A file in this tree, which make keeps up to date ----

rung_float_mark = $(call float_mark,$<,$(CXX) $(COMMON) $(RUNG_FLAGS) $(CXXFLAGS) -include $*.cpp -x c++)

$(BUILD)/%.cpp.so: $(BUILD)/%.cpp.o $(CPU_ENTRY)
	$(Q)$(call link_plug_in,$@,$*,$(rung_float_mark))

# The library is there for the rungs that call it.
$(BUILD)/%.cpp.sanitized.so: $(BUILD)/%.cpp.o $(BUILD)/%.cpp.so
	$(Q)$(CXX) $(COMMON) $(RUNG_FLAGS) $(CXXFLAGS) $(SANITIZED_FLAGS) -c $*.cpp -o $(@:.so=.o) 2> $@.warnings
	$(Q)$(CXX) $(SANITIZED_SHARED) $(@:.so=.o) $(CPU_ENTRY) $(rung_float_mark) $(wildcard $(RUNG_LIBRARY)) \
	    $(call openmp_library,$<) $(LINK_FLAGS) -o $@
SANITIZED_SHARED = -shared $(ANY_UNDEFINED) $(SECOND_SANITIZERS)

# The peak is the processor's, whatever the kernels are built with.
CPU_PEAK := $(BUILD)/testcpp/plugin/cpu_peak.cpp.so
$(CPU_PEAK:.so=.o): COMPILE = $(CXX) $(filter-out $(SANITIZERS),$(COMMON)) $(FLAGS) $(filter-out -O% -f%,$(CXXFLAGS))
$(CPU_PEAK): $(CPU_PEAK:.so=.o)
	$(Q)$(LINK) $(SHARED) $^ -o $@

# ---- A kernel from anywhere, which ./test_gemm has built in the folder ELSEWHERE ----

# KERNEL_FILES is like "0.c 1.cxx" and KERNEL_INCLUDES and KERNEL_DEFINES like "0 1". The names are in the environment's
# KERNEL_FILE_0, KERNEL_INCLUDE_0 and so on.
ifdef ELSEWHERE
KERNEL_OBJECTS := $(KERNEL_FILES:%=$(ELSEWHERE)/%.o)
KERNEL_PATH := $(foreach number,$(KERNEL_INCLUDES),-I"$$KERNEL_INCLUDE_$(number)")
KERNEL_MACROS := $(foreach number,$(KERNEL_DEFINES),-D"$$KERNEL_DEFINE_$(number)")
# Protected, so that a dgemm_ is exported, and yet may be inlined.
KERNEL_FLAGS = $(KERNEL_MACROS) $(call flags_for,$(KERNEL_STEP)/) -fvisibility=$(if $(APPLE),default,protected) $(MORE_FLAGS) $(CXXFLAGS) $(LAST_FLAGS)
COMPILE_cxx = $(CXX) $(KERNEL_PATH) $(COMMON) $(KERNEL_FLAGS) -x c++
COMPILE_c = $(CXX) $(KERNEL_PATH) -fPIC -pthread $(SANITIZERS) $(KERNEL_FLAGS) -x c

$(ELSEWHERE)/%.cxx.o:
	$(COMPILE_cxx) -c "$$KERNEL_FILE_$*" -o $@ $(call or_name_openmp,"$$KERNEL_FILE_$*")
$(ELSEWHERE)/%.c.o:
	$(COMPILE_c) -c "$$KERNEL_FILE_$*" -o $@ $(call or_name_openmp,"$$KERNEL_FILE_$*")

# takes_floats.h needs a C in which () leaves the parameters open.
kernel_float_mark = $(call float_mark,$(ELSEWHERE)/$(1).o,$(if $(filter %.c,$(1)),$(COMPILE_c) -std=gnu17,$(COMPILE_cxx)) \
                                                          -include "$$KERNEL_FILE_$(basename $(1))")

.PHONY: cpu-kernel sanitized-kernel unoptimised-kernel debug-kernel
cpu-kernel: LINK_FLAGS += $(MORE_FLAGS)
cpu-kernel: $(KERNEL_OBJECTS) $(CPU_ENTRY)
	$(call link_plug_in,$(ELSEWHERE)/kernel.so,$(KERNEL_STEP)/,$(foreach file,$(KERNEL_FILES),$(call kernel_float_mark,$(file))))

# Other builds of it. The library is there for the rungs that call it.
sanitized-kernel: LAST_FLAGS = $(SANITIZED_FLAGS)
sanitized-kernel: SHARED = $(SANITIZED_SHARED)
unoptimised-kernel: LAST_FLAGS = $(LIGHTLY_OPTIMISED)
debug-kernel: LAST_FLAGS = -O0 -g3
sanitized-kernel debug-kernel: LINK_FLAGS += $(wildcard $(RUNG_LIBRARY))
sanitized-kernel unoptimised-kernel debug-kernel: cpu-kernel
endif
