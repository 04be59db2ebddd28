# libgemmlab. Nothing here is built for this processor in particular: the kernels are chosen at run time.

INSTRUCTION_SETS := generic $(if $(X86),avx2 avx512) $(if $(ARM),neon)
KERNEL_TABLES := $(INSTRUCTION_SETS:%=$(BUILD)/lib/cpu/kernels/%.cpp.o)
cpu_objects_in = $(patsubst %,$(BUILD)/%.o,$(wildcard $(1:%=lib/cpu/%/*.cpp)))
# The rung `tuned` needs only the core, so `make step3` does not wait for the BLAS interfaces or level 3.
CORE_OBJECTS := $(KERNEL_TABLES) $(call cpu_objects_in,gemm strassen threads base) \
                $(BUILD)/lib/cpu/kernels/dispatch.cpp.o $(BUILD)/lib/cpu/cpp_interface.cpp.o
LIBRARY_OBJECTS := $(CORE_OBJECTS) $(call cpu_objects_in,blas level3)
LIBRARY := $(BUILD)/lib/libgemmlab

# A test that times nothing builds sooner with less.
LIBRARY_OPTIMISATION ?= -O2
# Every fused multiply-add is written out, so that the compiler cannot round one tile unlike another.
# So is every vector: the compiler's own can have idle lanes, which raise flags.
# Short loops are aligned, or their speed would depend on where the linker happens to put them.
$(LIBRARY_OBJECTS): FLAGS = $(LIBRARY_OPTIMISATION) -ffp-contract=off -fno-tree-vectorize -fno-tree-slp-vectorize -falign-loops=32 $(ISA_FLAGS)
$(LIBRARY_OBJECTS): lib/library.mk
# Or Matrix would be hidden, and with it the calls that take one. The version script hides the rest.
$(BUILD)/lib/cpu/cpp_interface.cpp.o: FLAGS += -fvisibility=default
# Checked for all else, the unrolled kernels would take minutes to compile. Their accesses are what matters.
$(KERNEL_TABLES): FLAGS += $(if $(SANITIZE),-g1 -fno-sanitize=undefined -fno-sanitize-address-use-after-scope)
$(BUILD)/lib/cpu/kernels/avx2.cpp.o: ISA_FLAGS = -mavx2 -mfma -mf16c
$(BUILD)/lib/cpu/kernels/avx512.cpp.o: ISA_FLAGS = -mavx512f -mfma -mf16c -mprefer-vector-width=512

$(LIBRARY).a: $(LIBRARY_OBJECTS)
$(LIBRARY)_core.a: $(CORE_OBJECTS)
$(LIBRARY).a $(LIBRARY)_core.a:
	$(Q)rm -f $@ && $(AR) rcs $@ $^

# nodelete: the helper threads outlive any dlclose.
$(LIBRARY).so: $(LIBRARY_OBJECTS) lib/cpu/exports.map
	$(Q)$(LINK) $(SHARED) $(LIBRARY_OBJECTS) $(call library_flags,lib/cpu/exports.map) $(if $(APPLE),,-Wl$(comma)-z$(comma)nodelete) -o $@

$(BUILD)/step3/4_tuned.cpp.so $(BUILD)/step3/5_strassen.cpp.so: $(LIBRARY)_core.a

.PHONY: lib
lib: $(LIBRARY).a $(LIBRARY).so ## build/lib/libgemmlab.so and .a
	@mkdir -p build/lib && rm -f $(addprefix build/lib/,$(^F)) && cp $^ build/lib
