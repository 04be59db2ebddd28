# ./test_gemm and the programs that it starts.

# These touch every entry of every matrix, or call a peer in a timed loop. The rest is better off compiling quickly.
HOT_SOURCES := $(addprefix testcpp/harness/,compute_error.cpp sample_product.cpp trial.cpp reference.cpp) \
               testcpp/tutor/probe.cpp testcpp/tutor/copies.cpp
HOT_FLAGS := $(if $(SANITIZE),-O1,-O3)
sources_in = $(filter-out $(HOT_SOURCES),$(wildcard $(1:%=testcpp/%/*.cpp)))
BLAS_ADAPTER := $(BUILD)/ref/blas.cpp.o
$(BLAS_ADAPTER): FLAGS = -O2

KERNEL_PROCESS := $(call unit,process,$(call sources_in,harness/problem harness/process) ref/kernel_sets.cpp,-O0) $(BLAS_ADAPTER)
# The longest job comes first, so that no core is left waiting for it at the end.
HARNESS := $(call unit,harness,$(call sources_in,harness harness/kernels app tutor explain) ref/installed.cpp,-O0) \
           $(call unit,hot,$(HOT_SOURCES),$(HOT_FLAGS)) $(KERNEL_PROCESS)

MAINS := $(patsubst %,$(BUILD)/testcpp/%.cpp.o,test_gemm harness/process/host/sanitizer_host)
$(MAINS): FLAGS = -O0

$(BUILD)/test_gemm: $(HARNESS) $(filter %/test_gemm.cpp.o,$(MAINS))
	$(Q)$(LINK) $^ -ldl -o $@

# At a fixed address, because older sanitizers fail to start on systems that scatter programs widely. It waits
# for the entry point, so that the two builds of a kernel do not both set out to make that.
$(BUILD)/sanitizer_host: $(KERNEL_PROCESS) $(filter %/sanitizer_host.cpp.o,$(MAINS)) | $(CPU_ENTRY)
	$(Q)$(LINK) $^ $(SECOND_SANITIZERS) -rdynamic $(if $(APPLE),,-no-pie) -ldl -o $@

# On macOS the sanitizer asks atos for a crash's lines, and atos leaves out a file's folder unless told not to.
$(BUILD)/sanitizer_host: | $(if $(APPLE),$(BUILD)/atos)
$(BUILD)/atos:
	@printf '#!/bin/sh\nexec /usr/bin/atos -fullPath "$$@"\n' > $@ && chmod +x $@
