# The tracer. Nothing here is built until a kernel is traced.

# Compile with HOOK_FLAGS, and link without them to HOOKS and to a runtime that defines on_access (hooks.h).
# Each compiler has one sanitizer that sees every width: g++'s address sanitizer skips a store to an address
# just loaded, and clang's thread sanitizer skips vectors of more than 16 bytes.
GCC_HOOK_FLAGS = -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 -Wno-tsan \
                 -include testcpp/trace/hooked_copies.h -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset
CLANG_HOOK_FLAGS = -fsanitize=address -fno-sanitize-address-use-after-scope \
                   $(foreach option,instrumentation-with-call-threshold=0 opt=0 stack=0 globals=0 \
                                    guard-against-version-mismatch=0,-mllvm -asan-$(option))
HOOK_FLAGS = -U_FORTIFY_SOURCE $(if $(CLANG),$(CLANG_HOOK_FLAGS),$(GCC_HOOK_FLAGS))

HOOKS := $(BUILD)/testcpp/trace/hooks.cpp.o
$(HOOKS): FLAGS = -O2

# ---- CPU kernels, whose assembly gets the probes ----

ASSEMBLY_READER := $(call unit,trace-assembly,$(addprefix testcpp/trace/cpu/,assembly.cpp x86.cpp arm.cpp),-O0)
TRACE_COUNTER := $(call unit,trace-counter,$(addprefix testcpp/trace/cpu/,counter.cpp trace.cpp),-O2)
CPU_EXPLAINER := $(ASSEMBLY_READER) $(TRACE_COUNTER) \
    $(call unit,trace-explain,$(addprefix testcpp/trace/cpu/,tracer.cpp sampler.cpp) $(wildcard testcpp/explain/cpu/*.cpp),-O0)

# It runs inside the kernel, whatever flags that was built with.
RECORDER := $(BUILD)/testcpp/trace/cpu/runtime/recorder.cpp.o
# On x86, clang 14 refuses the long doubles in the standard headers under -mgeneral-regs-only.
$(RECORDER): COMPILE = $(CXX) $(filter-out $(SANITIZERS),$(COMMON)) -O2 $(if $(and $(CLANG),$(X86)),-mno-sse,-mgeneral-regs-only)

TRACER := $(BUILD)/add_probes
$(BUILD)/testcpp/trace/cpu/tool/add_probes.cpp.o: FLAGS = -O0
$(TRACER): $(BUILD)/testcpp/trace/cpu/tool/add_probes.cpp.o $(ASSEMBLY_READER)
	$(Q)$(LINK) $^ -o $@

# ./test_gemm loads this for --explain and --counts. The rest is made with it, so that two runs do not both set out to.
$(BUILD)/explain.so: $(CPU_EXPLAINER) $(HARNESS) | $(TRACER) $(RECORDER)
	$(Q)$(LINK) -shared $^ -ldl -o $@

.PHONY: tracer
tracer: $(BUILD)/explain.so

ifdef ELSEWHERE
# A jump table's short offsets would not span the probes. Older addr2lines cannot read DWARF 5.
TO_ASSEMBLY = -fno-jump-tables -fno-lto -gdwarf-4 -g1 -S
KERNEL_ASSEMBLY := $(KERNEL_FILES:%=$(ELSEWHERE)/%.asm)

$(ELSEWHERE)/%.cxx.asm:
	$(COMPILE_cxx) $(TO_ASSEMBLY) "$$KERNEL_FILE_$*" -o $@
$(ELSEWHERE)/%.c.asm:
	$(COMPILE_c) $(TO_ASSEMBLY) "$$KERNEL_FILE_$*" -o $@
$(ELSEWHERE)/kernel.so.s: $(KERNEL_ASSEMBLY) $(TRACER)
	$(TRACER) $@ $(KERNEL_ASSEMBLY)

$(ELSEWHERE)/%.probed.o: $(ELSEWHERE)/kernel.so.s
	$(CXX) $(NATIVE) -c $(ELSEWHERE)/$*.asm.probed.s -o $@
$(ELSEWHERE)/%.marked.o: $(ELSEWHERE)/kernel.so.s
	$(CXX) $(NATIVE) -c $(ELSEWHERE)/$*.asm.marked.s -o $@

# The library is there for the rungs that call it. Its own code is not traced.
link_traced = $(call link_plug_in,$(1),$(KERNEL_STEP)/,$(wildcard $(RUNG_LIBRARY) $(LIBRARY)_core.a) $(MORE_FLAGS) \
    $(foreach file,$(KERNEL_FILES),$(subst $(ELSEWHERE)/$(file).o,$(ELSEWHERE)/$(file).asm,$(call kernel_float_mark,$(file)))))

# traced-kernel leaves kernel.so and kernel.so.s. sampled-kernel adds marked.so.
.PHONY: traced-kernel sampled-kernel
traced-kernel: $(KERNEL_FILES:%=$(ELSEWHERE)/%.probed.o) $(CPU_ENTRY) $(RECORDER)
	$(call link_traced,$(ELSEWHERE)/kernel.so)
sampled-kernel: $(KERNEL_FILES:%=$(ELSEWHERE)/%.marked.o) $(CPU_ENTRY) | traced-kernel
	$(call link_traced,$(ELSEWHERE)/marked.so)
endif
