# GemmLab. `make help` lists the targets.

CXXFLAGS ?=
SANITIZE ?=
# The rungs are built for this very processor. The library and the harness run on any.
NATIVE ?= $(if $(ARM),-mcpu=native,-march=native)

# In a handout: the assignment's files and flags.
-include assignment.mk

MAKEFLAGS += --no-builtin-rules
# With `make clean step3`, one must come after the other.
ifeq ($(filter clean,$(MAKECMDGOALS))$(MAKELEVEL),0)
MAKEFLAGS += -j$(shell getconf _NPROCESSORS_ONLN | awk '{ print ($$1 < 8 ? $$1 : 8) }')
endif
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := help

comma := ,
BUILD ?= build/$(notdir $(lastword $(CXX)))$(if $(SANITIZE),-$(subst $(comma),-,$(SANITIZE)))
TARGET := $(shell $(CXX) -dumpmachine 2> /dev/null)
X86 := $(filter x86_64%,$(TARGET))
ARM := $(filter aarch64% arm64%,$(TARGET))
APPLE := $(findstring apple,$(TARGET))
# Their major versions. clang poses as an old g++, and g++ leaves the first word as it is.
VERSIONS := $(shell echo __clang_major__ __GNUC__ | $(CXX) -E -P -x c++ - 2> /dev/null)
CLANG := $(filter-out __clang_major__,$(firstword $(VERSIONS)))
TOO_OLD := $(if $(CLANG),$(filter 3 4 5 6 7 8 9 10 11 12 13,$(CLANG)),$(filter 4 5 6 7 8 9 10,$(VERSIONS)))
NM ?= nm

# missing THING: a line that names it, with the command that gets it on this system.
missing = $(shell sh scripts/missing $(1))
PYTHON = $(if $(shell python3 -c 'import sys; sys.version_info < (3, 9) or print(1)' 2> /dev/null),python3,$(error $(call missing,python)))

WARNINGS := -Wall -Wextra -Wno-missing-field-initializers
SANITIZERS = $(if $(SANITIZE),-g -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
COMMON = -std=c++20 -Ilib/include -I. -fPIC -fvisibility=hidden -pthread $(WARNINGS) $(SANITIZERS)
COMPILE = $(CXX) $(COMMON) $(FLAGS) $(CXXFLAGS)
LINK_FLAGS = -pthread $(if $(SANITIZE),-fsanitize=$(SANITIZE)) $(CXXFLAGS) $(LDFLAGS)
LINK = $(CXX) $(LINK_FLAGS)
# A missing function should fail here, not when loaded. But clang's sanitizers leave symbols for the program to define.
SHARED = -shared $(if $(SANITIZE),$(ANY_UNDEFINED),$(if $(APPLE),$(WEAK_UNDEFINED),-Wl$(comma)-z$(comma)defs))
ANY_UNDEFINED = $(if $(APPLE),-undefined dynamic_lookup)
# Apple's linker must be told of each weak symbol that may stay undefined, such as the entry points that a kernel lacks.
WEAK_UNDEFINED = $$($(NM) -mu $(filter %.o %.a,$^) | sed -n 's/.* weak external \([^ ]*\).*/-Wl,-U,\1/p')
# library_flags EXPORTS: for a library that programs link with.
library_flags = $(if $(APPLE),-install_name @rpath/$(@F),-Wl$(comma)--version-script=$(1)$(comma)-soname=$(@F))
SAY = @mkdir -p $(@D); $(if $(findstring s,$(filter-out --% -I% -O%,$(filter -%,$(MFLAGS)))),:,echo)
Q = $(if $(V),,@)

# Everything is rebuilt when the flags, the compiler or the processor change, as on a cluster with one home
# folder. ./test_gemm reads these settings back when it brings a rung up to date.
quote = '$(subst ','\'',$(1))'
SETTINGS := $(foreach name,CXX CXXFLAGS LDFLAGS SANITIZE NATIVE,$(call quote,$(name)=$($(name)))) \
            FINGERPRINT=$(firstword $(shell $(CXX) $(NATIVE) -dM -E -x c++ /dev/null 2> /dev/null | LC_ALL=C sort | cksum))
record = $(shell mkdir -p $(BUILD); printf '%s\n' $(2) | cmp -s - $(1) || printf '%s\n' $(2) > $(1))
$(call record,$(BUILD)/settings,$(SETTINGS))

# make goes by times, and an older file can be moved over a newer one. So beside each object lie the checksums
# of what it was made from, and it is made again if any has changed.
note_checksums = { echo $<; sed -n 's/:$$//p' $(@:.o=.d); } | xargs cksum > $(@:.o=.sums)
CHECKSUMS := $(shell find $(BUILD) -name '*.sums')
CHANGED := $(if $(CHECKSUMS),$(shell cut -d ' ' -f 3- $(CHECKSUMS) | sort -u | tr '\n' '\0' | xargs -0 cksum 2> /dev/null \
    | awk '!noted { now[$$0]; next } !($$0 in now) { print FILENAME }' - noted=1 $(CHECKSUMS)))
.PHONY: changed
$(sort $(CHANGED:.sums=.o)): changed

$(BUILD)/%.cpp.o: %.cpp $(BUILD)/settings Makefile testcpp/plugin/plug_ins.mk
	$(SAY) "  compile $<"
	$(Q)$(COMPILE) -MMD -MP -c $< -o $@ $(call or_name_openmp,$<) && $(note_checksums)

# unit NAME,FILES,FLAGS: one object from several files. Most of a file's time goes to the standard library's
# headers, and so those are read only once. clang's analyser looks into the files that a UnifiedSource includes.
# The object's own recipe writes that file too. If it waited for it, make would start these long jobs last.
unit = $(eval $(call unit_rules,$(1),$(strip $(2)),$(3)))$(BUILD)/units/$(1).o
unified_source = $(BUILD)/units/$(1)/UnifiedSource.cpp
unify = mkdir -p $(BUILD)/units/$(1); \
    printf '\043include "%s"  // NOLINT(bugprone-suspicious-include)\n' $(FILES_OF_$(1)) > $(unified_source)
define unit_rules
UNITS += $(1)
UNIFIED_FILES += $(2)
FILES_OF_$(1) := $(2)
$(unified_source): $(2) Makefile
	@$$(call unify,$(1))
$(BUILD)/units/$(1).o: FLAGS = $(3)
$(BUILD)/units/$(1).o: $(2) $(BUILD)/settings Makefile
	$$(SAY) "  compile $(sort $(dir $(2)))"; $$(call unify,$(1))
	$$(Q)$$(COMPILE) -MMD -MP -c $(unified_source) -o $$@ && $$(note_checksums)
endef

# Only needed after `make clean` in the same command.
$(BUILD)/settings:
	@mkdir -p $(@D); printf '%s\n' $(SETTINGS) > $@

.PHONY: unfit-compiler
$(BUILD)/settings: $(if $(TOO_OLD)$(if $(VERSIONS),,none),unfit-compiler)
unfit-compiler:
	$(error $(call missing,$(if $(TOO_OLD),newer-compiler,compiler)))

-include $(shell find $(BUILD) -name '*.d')

# ---- The rungs: one plug-in for each file ----

include testcpp/plugin/plug_ins.mk

# The second wildcard drops the pieces of names with spaces, which ./test_gemm builds through cpu-kernel.
rungs = $(patsubst %,$(BUILD)/%.so,$(wildcard $(filter step%.cpp,$(wildcard $(addsuffix /*.cpp,$(1))))))

# link_here PROGRAM. A memory stick or a cloud drive has no links, and gets a script instead.
link_here = rm -f $(1); ln -s $(BUILD)/$(1) $(1) 2> /dev/null || \
    { printf '\043!/bin/sh\nexec "$$(dirname "$$0")/%s" "$$@"\n' $(BUILD)/$(1) > $(1) && chmod +x $(1); }

define select
	@printf '%s\n' $(SELECTION) > $(BUILD)/selection
	@$(call link_here,test_gemm)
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

include testcpp/harness.mk
-include testcpp/trace/trace.mk
-include testcpp/trace/cuda/simulate.mk

# A handout has only some of these.
-include lib/library.mk
-include gpu/cuda/cuda.mk
-include gpu/opencl/opencl.mk
-include gpu/gpu.mk
-include testcpp/tuner/tuner.mk
-include lib/install.mk
-include scripts/charts.mk
-include scripts/course.mk
-include testcpp/tests/tests.mk

.PHONY: clean help
clean: ## remove what was built, but keep the installed peers and tools
	rm -rf test_gemm $(filter-out build/peers build/venv build/macos-tools,$(wildcard build/*))

help: ## show this
	@echo "Start with: $(or $(ASSIGNMENT_START),make step3 && ./test_gemm)"
	@echo
	@awk -F ':.*## ' -v only='$(ASSIGNMENT_TARGETS)' '/^[a-z0-9-]+:.*## / && (only == "" || index(" " only " ", " " $$1 " ")) \
	    { printf "  make %-16s %s\n", $$1, $$2 }' $(filter-out %.d,$(MAKEFILE_LIST))
	@echo
	@echo "Variables: CXX=clang++  CXXFLAGS=-g  SANITIZE=address,undefined  CUDA_ARCH='80 90'  V=1 (show the commands)"
