# libgemmlab. Nothing here is built for this processor in particular: the kernels are chosen at run time.

INSTRUCTION_SETS := generic $(if $(X86),avx2 avx512) $(if $(ARM),neon)
# The rung `tuned` needs only the core, so `make step3` does not wait for the BLAS interfaces or level 3.
CORE_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(INSTRUCTION_SETS:%=lib/kernels/%.cpp) lib/kernels/dispatch.cpp $(wildcard lib/*.cpp))
LIBRARY_OBJECTS := $(CORE_OBJECTS) $(patsubst %,$(BUILD)/%.o,$(wildcard lib/blas/*.cpp lib/level3/*.cpp))
LIBRARY := $(BUILD)/lib/libgemmlab

# Every fused multiply-add is written out, so that the compiler cannot round one tile unlike another.
# So is every vector: the compiler's own can have idle lanes, which raise flags.
$(LIBRARY_OBJECTS): FLAGS = -O2 -ffp-contract=off -fno-tree-vectorize -fno-tree-slp-vectorize $(ISA_FLAGS)
$(LIBRARY_OBJECTS): lib/library.mk
# Or Matrix would be hidden, and with it the calls that take one. The version script hides the rest.
$(BUILD)/lib/gemm.cpp.o: FLAGS += -fvisibility=default
# Checked for all else, the unrolled kernels would take minutes to compile. Their accesses are what matters.
$(INSTRUCTION_SETS:%=$(BUILD)/lib/kernels/%.cpp.o): FLAGS += $(if $(SANITIZE),-g1 -fno-sanitize=undefined -fno-sanitize-address-use-after-scope)
$(BUILD)/lib/kernels/avx2.cpp.o: ISA_FLAGS = -mavx2 -mfma -mf16c -falign-loops=32
$(BUILD)/lib/kernels/avx512.cpp.o: ISA_FLAGS = -mavx512f -mfma -mf16c -falign-loops=32 -mprefer-vector-width=512

$(LIBRARY).a: $(LIBRARY_OBJECTS)
$(LIBRARY)_core.a: $(CORE_OBJECTS)
$(LIBRARY).a $(LIBRARY)_core.a:
	$(Q)rm -f $@ && $(AR) rcs $@ $^

# nodelete: the helper threads outlive any dlclose.
$(LIBRARY).so: $(LIBRARY_OBJECTS) lib/exports.map
	$(Q)$(LINK) $(SHARED) $(LIBRARY_OBJECTS) -o $@ \
	    $(if $(APPLE),,-Wl$(comma)--version-script=lib/exports.map$(comma)-z$(comma)nodelete$(comma)-soname=$(@F))

$(BUILD)/step3/4_tuned.cpp.so $(BUILD)/step3/5_strassen.cpp.so: $(LIBRARY)_core.a

.PHONY: lib
lib: $(LIBRARY).a $(LIBRARY).so ## build/lib/libgemmlab.so and .a
	@mkdir -p build/lib && rm -f $(addprefix build/lib/,$(^F)) && cp $^ build/lib
