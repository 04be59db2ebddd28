# GemmLab. `make help` lists the targets.

CXXFLAGS ?=
SANITIZE ?=
# The rungs are built for this very processor. The library and the harness run on any.
NATIVE ?= $(if $(ARM),-mcpu=native,-march=native)

# In a handout: the assignment's files and flags.
-include assignment.mk

MAKEFLAGS += --no-builtin-rules
ifeq ($(filter clean,$(MAKECMDGOALS))$(MAKELEVEL),0)
MAKEFLAGS += -j$(shell getconf _NPROCESSORS_ONLN | awk '{ print ($$1 < 8 ? $$1 : 8) }')
endif
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := help

comma := ,
BUILD ?= build/$(notdir $(lastword $(CXX)))$(if $(SANITIZE),-$(subst $(comma),-,$(SANITIZE)))
TARGET := $(shell $(CXX) -dumpmachine)
X86 := $(filter x86_64%,$(TARGET))
ARM := $(filter aarch64% arm64%,$(TARGET))
APPLE := $(findstring apple,$(TARGET))

WARNINGS := -Wall -Wextra -Wno-missing-field-initializers
SANITIZERS = $(if $(SANITIZE),-g -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
COMMON = -std=c++20 -Ilib/include -I. -fPIC -fvisibility=hidden -pthread $(WARNINGS) $(SANITIZERS)
COMPILE = $(CXX) $(COMMON) $(FLAGS) $(CXXFLAGS)
LINK_FLAGS = -pthread $(if $(SANITIZE),-fsanitize=$(SANITIZE)) $(CXXFLAGS) $(LDFLAGS)
LINK = $(CXX) $(LINK_FLAGS)
# A missing function should fail here, not when loaded. clang's sanitizers leave symbols for the program to define,
# and Apple's linker would refuse even the entry points that a kernel need not have.
SHARED = -shared $(if $(APPLE),-undefined dynamic_lookup,$(if $(SANITIZE),,-Wl$(comma)-z$(comma)defs))
SAY = @mkdir -p $(@D); $(if $(findstring s,$(firstword -$(MAKEFLAGS))),:,echo)
Q = $(if $(V),,@)

# Everything is rebuilt when the flags, the compiler or the processor change, as on a cluster with one home
# folder. ./test_gemm reads these settings back when it brings a rung up to date.
quote = '$(subst ','\'',$(1))'
SETTINGS := $(foreach name,CXX CXXFLAGS LDFLAGS SANITIZE NATIVE,$(call quote,$(name)=$($(name)))) \
            FINGERPRINT=$(firstword $(shell $(CXX) $(NATIVE) -dM -E -x c++ /dev/null | LC_ALL=C sort | cksum))
record = $(shell mkdir -p $(BUILD); printf '%s\n' $(2) | cmp -s - $(1) || printf '%s\n' $(2) > $(1))
$(call record,$(BUILD)/settings,$(SETTINGS))

# make goes by times, and an older file can be moved over a newer one. So beside each object lie the checksums
# of what it was made from, and it is made again if any has changed.
note_checksums = { echo $<; sed -n 's/:$$//p' $(@:.o=.d); } | xargs cksum > $(@:.o=.sums)
CHECKSUMS := $(shell find $(BUILD) -name '*.sums')
CHANGED := $(if $(CHECKSUMS),$(shell cut -d ' ' -f 3- $(CHECKSUMS) | sort -u | tr '\n' '\0' | xargs -0 cksum 2> /dev/null \
                                     | grep -lvxF -f /dev/stdin $(CHECKSUMS)))
.PHONY: changed
$(CHANGED:.sums=.o): changed

$(BUILD)/%.cpp.o: %.cpp $(BUILD)/settings Makefile testcpp/plugin/plug_ins.mk
	$(SAY) "  compile $<"
	$(Q)$(COMPILE) -MMD -MP -c $< -o $@ && $(note_checksums)

# Only needed after `make clean` in the same command.
$(BUILD)/settings:
	@mkdir -p $(@D); printf '%s\n' $(SETTINGS) > $@

-include $(shell find $(BUILD) -name '*.d')

# ---- The rungs: one plug-in for each file ----

include testcpp/plugin/plug_ins.mk

# The second wildcard drops the pieces of names with spaces, which ./test_gemm builds through cpu-kernel.
rungs = $(patsubst %,$(BUILD)/%.so,$(wildcard $(filter step%.cpp,$(wildcard $(addsuffix /*.cpp,$(1))))))

define select
	@printf '%s\n' $(SELECTION) > $(BUILD)/selection
	@ln -sf $(BUILD)/test_gemm test_gemm
	@echo "Ready: ./test_gemm runs $(SELECTION)"
endef

.PHONY: step1 step2 step3 all
step1: SELECTION = step1
step2: SELECTION = step1 step2
step3 all: SELECTION = $(wildcard step1 step2 step3)
step1: $(call rungs,step1) ## the loop nest: naive, loop_order, register_tile
step2: $(call rungs,step1 step2) ## and the memory hierarchy: blocked, packed
step3: $(call rungs,step1 step2 step3) ## and the whole processor: simd, threads, small, tuned, strassen
all: $(call rungs,step1 step2 step3) $(if $(wildcard lib/*.mk),lib) ## every rung and library that this machine can build
step1 step2 step3 all: $(BUILD)/test_gemm $(CPU_PEAK)
	$(select)

# ---- The harness ----

HARNESS := $(patsubst %,$(BUILD)/%.o,$(filter-out ref/clblast.cpp,\
                                     $(wildcard $(addsuffix /*.cpp,testcpp/harness testcpp/tutor testcpp/explain ref))))
SANITIZER_HOST := $(BUILD)/sanitizer_host
SANITIZER_HOST_MAIN := $(BUILD)/testcpp/harness/host/sanitizer_host.cpp.o
$(HARNESS) $(BUILD)/testcpp/test_gemm.cpp.o $(BUILD)/testcpp/explain/tool/one_call.cpp.o $(SANITIZER_HOST_MAIN): FLAGS = -O0
# These touch every entry of every matrix. The rest is better off compiling quickly.
$(patsubst %,$(BUILD)/%.cpp.o,ref/blas $(addprefix testcpp/harness/,compute_error sample_product trial reference) \
                              testcpp/tutor/probe testcpp/tutor/copies): FLAGS = -O3

$(BUILD)/test_gemm: $(BUILD)/testcpp/test_gemm.cpp.o $(HARNESS)
$(BUILD)/one_call: $(BUILD)/testcpp/explain/tool/one_call.cpp.o $(HARNESS)
$(BUILD)/test_gemm $(BUILD)/one_call:
	$(Q)$(LINK) $^ -ldl -o $@

# At a fixed address, because older sanitizers fail to start on systems that scatter programs widely.
# It waits for the entry point, so that two builds of one kernel do not both set out to make that.
$(SANITIZER_HOST): | $(CPU_ENTRY)
$(SANITIZER_HOST): $(SANITIZER_HOST_MAIN) $(patsubst %,$(BUILD)/%.cpp.o,ref/blas ref/kernel_sets $(addprefix testcpp/harness/,serve loaded arena lockdown))
	$(Q)$(LINK) $^ $(SECOND_SANITIZERS) -rdynamic $(if $(APPLE),,-no-pie) -ldl -o $@

-include lib/library.mk
-include gpu/cuda/cuda.mk
-include gpu/opencl/opencl.mk
-include gpu/gpu.mk
-include tuner/tuner.mk
-include lib/install.mk
-include testcpp/dropin/tests.mk
-include scripts/charts.mk
-include scripts/course.mk
-include testcpp/tests.mk

.PHONY: clean help
clean: ## remove what was built, but keep the installed peers and tools
	rm -rf test_gemm $(filter-out build/peers build/venv,$(wildcard build/*))

help: ## show this
	@echo "Start with: make $(or $(ASSIGNMENT_GOAL),step3) && ./test_gemm"
	@echo
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' $(filter-out %.d,$(MAKEFILE_LIST))
	@echo
	@echo "Variables: CXX=clang++  CXXFLAGS=-g  SANITIZE=address,undefined  CUDA_ARCH='80 90'  V=1 (show the commands)"
