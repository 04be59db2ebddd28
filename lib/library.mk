# libgemmlab. Nothing here is built for this processor in particular: the kernels are chosen at run time.

INSTRUCTION_SETS := generic $(if $(X86),avx2 avx512) $(if $(ARM),neon)
KERNEL_TABLES := $(INSTRUCTION_SETS:%=$(BUILD)/lib/cpu/kernels/%.cpp.o)
cpu_objects_in = $(patsubst %,$(BUILD)/%.o,$(wildcard $(1:%=lib/cpu/%/*.cpp)))
# The rung `tuned` needs only the core, and not the BLAS interfaces or level 3.
ALGORITHM_OBJECTS := $(call cpu_objects_in,gemm strassen threads base) $(BUILD)/lib/cpu/cpp_interface.cpp.o
CORE_OBJECTS := $(KERNEL_TABLES) $(BUILD)/lib/cpu/kernels/dispatch.cpp.o $(ALGORITHM_OBJECTS)
LIBRARY_OBJECTS := $(CORE_OBJECTS) $(call cpu_objects_in,blas level3)
LIBRARY := $(BUILD)/lib/libgemmlab

# A test that times nothing builds sooner with less.
LIBRARY_OPTIMISATION ?= -O2
# Every fused multiply-add is written out, so that the compiler cannot round one tile unlike another.
# So is every vector: the compiler's own can have idle lanes, which raise flags.
# Short loops are aligned, or their speed would depend on where the linker happens to put them.
LIBRARY_FLAGS = $(LIBRARY_OPTIMISATION) -ffp-contract=off -fno-tree-vectorize -fno-tree-slp-vectorize -falign-loops=32
$(LIBRARY_OBJECTS): FLAGS = $(LIBRARY_FLAGS) $(ISA_FLAGS)
$(LIBRARY_OBJECTS): lib/library.mk
# g++ would hide Matrix, and with it the calls that take one. The version script hides the rest. A Mac has no such
# script, and its linker warns of a symbol that only some objects hide.
$(BUILD)/lib/cpu/cpp_interface.cpp.o: FLAGS += $(if $(APPLE_CLANG),,-fvisibility=default)
# Checked for all else, the unrolled kernels would take minutes to compile. Their accesses are what matters.
$(KERNEL_TABLES): FLAGS += $(if $(SANITIZE),-g1 -fno-sanitize=undefined -fno-sanitize-address-use-after-scope)
AVX2_FLAGS := -mavx2 -mfma -mf16c
AVX512_FLAGS := -mavx512f -mfma -mf16c -mprefer-vector-width=512
$(BUILD)/lib/cpu/kernels/avx2.cpp.o: ISA_FLAGS = $(AVX2_FLAGS)
$(BUILD)/lib/cpu/kernels/avx512.cpp.o: ISA_FLAGS = $(AVX512_FLAGS)

$(LIBRARY).a: $(LIBRARY_OBJECTS)
$(LIBRARY)_core.a: $(CORE_OBJECTS)
$(LIBRARY).a $(LIBRARY)_core.a $(LIBRARY)_starter.a:
	$(Q)rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

# nodelete: the helper threads outlive any dlclose.
$(LIBRARY).so: $(LIBRARY_OBJECTS) lib/cpu/exports.map
	$(Q)$(LINK) $(SHARED) $(LIBRARY_OBJECTS) $(call library_flags,lib/cpu/exports.map) $(if $(APPLE),,-Wl$(comma)-z$(comma)nodelete) -o $@

.PHONY: lib
lib: $(LIBRARY).a $(LIBRARY).so ## build/lib/libgemmlab.so and .a
	@mkdir -p build/lib && rm -f $(addprefix build/lib/,$(^F)) && cp $^ build/lib

# ---- What the top rungs link with ----

# Most of the core's build time goes to kernels for other processors and precisions. So the rungs begin with a starter
# library that lacks those. They get the whole core, for good, once a run needs more: ./test_gemm then sets WHOLE_LIBRARY.
IS_SPECIAL_BUILD := $(SANITIZE)$(filter-out -march=native -mcpu=native,$(NATIVE))
RUNG_LIBRARY := $(LIBRARY)_$(if $(WHOLE_LIBRARY)$(GEMMLAB_ISA)$(IS_SPECIAL_BUILD)$(wildcard $(LIBRARY)_core.a),core,starter).a
$(BUILD)/step3/4_tuned.cpp.so $(BUILD)/step3/5_strassen.cpp.so: $(RUNG_LIBRARY)
# make would not miss it while the rungs are newer than its sources.
$(LIBRARY)_core.a: $(if $(wildcard $(LIBRARY)_core.a),,changed)

STARTER_KERNELS := $(BUILD)/lib/cpu/starter_kernels.cpp.o
NATIVE_MACROS = $(shell $(CXX) $(NATIVE) -dM -E -x c++ /dev/null)
NATIVE_ISA_FLAGS = $(if $(filter __AVX512F__,$(NATIVE_MACROS)),$(AVX512_FLAGS),$(if $(filter __AVX2__,$(NATIVE_MACROS)),$(AVX2_FLAGS)))
$(STARTER_KERNELS): FLAGS = $(LIBRARY_FLAGS) $(NATIVE_ISA_FLAGS)
$(STARTER_KERNELS): lib/library.mk

$(LIBRARY)_starter.a: $(STARTER_KERNELS) $(call unit,starter,$(ALGORITHM_OBJECTS:$(BUILD)/%.o=%),$(LIBRARY_FLAGS) -DGEMMLAB_ONLY_DOUBLES)
$(BUILD)/units/starter.o: lib/library.mk
# The linter reads these files apart, in every precision.
UNITS := $(filter-out starter,$(UNITS))
UNIFIED_FILES := $(filter-out $(FILES_OF_starter),$(UNIFIED_FILES))

# The rung `tuned` with the whole core, for an installed tuner.
$(BUILD)/lib/tuned.so: $(BUILD)/step3/4_tuned.cpp.o $(CPU_ENTRY) $(LIBRARY)_core.a
	$(Q)$(call link_plug_in,$@,step3/)
