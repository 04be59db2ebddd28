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

$(BUILD)/%.cpp.o: %.cpp $(BUILD)/settings Makefile
	$(SAY) "  compile $<"
	$(Q)$(COMPILE) -MMD -MP -c $< -o $@

# Only needed after `make clean` in the same command.
$(BUILD)/settings:
	@mkdir -p $(@D); printf '%s\n' $(SETTINGS) > $@

-include $(shell find $(BUILD) -name '*.d')

# ---- The rungs: one plug-in for each file ----

RUNG_FLAGS = -O3 -g1 $(NATIVE) -ffp-contract=fast $(if $(X86),-mprefer-vector-width=512)
# SIMD is step 3's idea. Until then the compiler may not add it, so that each gain has one cause.
flags_for = $(RUNG_FLAGS) $(if $(filter step1/% step2/%,$(1)),-fno-tree-vectorize -fno-tree-slp-vectorize)
FLAGS = $(call flags_for,$<)

# link_plug_in OUTPUT,SOURCE. Beside the plug-in it notes the compiler and the flags, for the CSV.
link_plug_in = $(CXX) $(SHARED) $^ $(LINK_FLAGS) -o $(1) && { $(CXX) --version | sed 1q; \
    printf '%s\n' $(call quote,$(strip $(call flags_for,$(2)) $(SANITIZE:%=-fsanitize=%) $(CXXFLAGS))); } > $(1).compiler

CPU_ENTRY := $(BUILD)/testcpp/plugin/cpu_entry.cpp.o
CPU_PEAK := $(BUILD)/testcpp/plugin/cpu_peak.cpp.so
$(CPU_ENTRY): FLAGS = -O2 # for any processor, valgrind's included

$(BUILD)/%.cpp.so: $(BUILD)/%.cpp.o $(CPU_ENTRY)
	$(Q)$(call link_plug_in,$@,$*)

$(CPU_PEAK): $(CPU_PEAK:.so=.o)
	$(Q)$(LINK) $(SHARED) $^ -o $@

# The second wildcard drops the pieces of names with spaces, which ./test_gemm builds through cpu-kernel.
rungs = $(patsubst %,$(BUILD)/%.so,$(wildcard $(filter step%.cpp,$(wildcard $(addsuffix /*.cpp,$(1))))))

define select
	@printf '%s\n' $(SELECTION) > $(BUILD)/selection
	@ln -sf $(BUILD)/test_gemm test_gemm
	@echo "Ready: ./test_gemm runs $(SELECTION)"
endef

.PHONY: step1 step2 step3 all cpu-kernel no-avx512-kernel
step1: SELECTION = step1
step2: SELECTION = step1 step2
step3 all: SELECTION = $(wildcard step1 step2 step3)
step1: $(call rungs,step1) ## the loop nest: naive, loop_order, register_tile
step2: $(call rungs,step1 step2) ## and the memory hierarchy: blocked, packed
step3: $(call rungs,step1 step2 step3) ## and the whole processor: simd, threads, small, tuned, strassen
all: $(call rungs,step1 step2 step3) $(if $(wildcard lib/*.mk),lib) ## every rung and library that this machine can build
step1 step2 step3 all: $(BUILD)/test_gemm $(CPU_PEAK)
	$(select)

# For ./test_gemm: a kernel from anywhere, built in the folder ELSEWHERE. KERNEL_FILES is like "0.c 1.cxx" and
# KERNEL_INCLUDES like "0 1". The names are in the environment's KERNEL_FILE_0, KERNEL_INCLUDE_0 and so on.
ifdef ELSEWHERE
KERNEL_OBJECTS := $(KERNEL_FILES:%=$(ELSEWHERE)/%.o)
KERNEL_PATH := $(foreach number,$(KERNEL_INCLUDES),-I"$$KERNEL_INCLUDE_$(number)")
# Protected, so that a dgemm_ is exported, and yet may be inlined.
$(KERNEL_OBJECTS): FLAGS = $(call flags_for,$(KERNEL_STEP)/) -fvisibility=$(if $(APPLE),default,protected) $(MORE_FLAGS)

$(ELSEWHERE)/%.cxx.o:
	$(CXX) $(KERNEL_PATH) $(COMMON) $(FLAGS) $(CXXFLAGS) -c "$$KERNEL_FILE_$*" -o $@
$(ELSEWHERE)/%.c.o:
	$(CXX) $(KERNEL_PATH) -fPIC -pthread $(SANITIZERS) $(FLAGS) $(CXXFLAGS) -x c -c "$$KERNEL_FILE_$*" -o $@

cpu-kernel: LINK_FLAGS += $(MORE_FLAGS)
cpu-kernel: $(KERNEL_OBJECTS) $(CPU_ENTRY)
	$(call link_plug_in,$(ELSEWHERE)/kernel.so,$(KERNEL_STEP)/)

# For valgrind. The library is there for the rungs that call it.
no-avx512-kernel: MORE_FLAGS = -mno-avx512f
no-avx512-kernel: LINK_FLAGS += $(wildcard $(LIBRARY)_core.a)
no-avx512-kernel: cpu-kernel
endif

# ---- The harness ----

HARNESS := $(patsubst %,$(BUILD)/%.o,$(filter-out ref/clblast.cpp,\
                                     $(wildcard $(addsuffix /*.cpp,testcpp/harness testcpp/tutor testcpp/explain ref))))
$(HARNESS) $(BUILD)/testcpp/test_gemm.cpp.o $(BUILD)/testcpp/explain/tool/one_call.cpp.o: FLAGS = -O0
# These touch every entry of every matrix. The rest is better off compiling quickly.
$(patsubst %,$(BUILD)/%.cpp.o,ref/blas $(addprefix testcpp/harness/,compute_error sample_product trial reference) \
                              testcpp/tutor/probe): FLAGS = -O2

$(BUILD)/test_gemm: $(BUILD)/testcpp/test_gemm.cpp.o $(HARNESS)
$(BUILD)/one_call: $(BUILD)/testcpp/explain/tool/one_call.cpp.o $(HARNESS)
$(BUILD)/test_gemm $(BUILD)/one_call:
	$(Q)$(LINK) $^ -ldl -o $@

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
