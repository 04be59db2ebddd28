# The CUDA rungs, their peers, and libgemmlab_cuda. The card is not asked anything until a recipe needs it.

NVCC ?= nvcc
# Compute capabilities, such as "80 90". Empty means this machine's cards, or with none "75 90".
CUDA_ARCH ?=
# For the host's code. Device code is optimised in any case.
NVCC_HOST_LEVEL ?= -O3
HAVE_NVCC := $(shell command -v $(NVCC) 2> /dev/null)
CUDA_INCLUDE = $(dir $(realpath $(HAVE_NVCC)))../include

CUDA_RUNGS := $(wildcard $(filter gpu/%.cu,$(wildcard gpu/cuda/*.cu)))

# Every rung is built for the simulator, which looks for races even beside a card. With a card, or with
# CUDA_ARCH for one elsewhere, nvcc builds them too.
.PHONY: cuda cuda-for-simulator cuda-for-any-card
cuda: SELECTION = cuda
cuda: $(BUILD)/test_gemm cuda-for-simulator cuda-for-any-card ## the CUDA ladder, on a card or else in the simulator
	$(select)
cuda-for-simulator: $(CUDA_RUNGS:%=$(BUILD)/%.simulated.so)
cuda-for-any-card:
	+@$(if $(and $(HAVE_NVCC),$(CARDS)$(CUDA_ARCH)),$(MAKE) --no-print-directory cuda-for-card)

ifeq ($(HAVE_NVCC),)

have-nvcc have-cuda-card:
	@false

.PHONY: cuda-lib test-gpu
cuda-lib test-gpu:
	$(error $(call missing,nvcc))

else

# ./test_gemm asks with `make --question`.
have-nvcc:
have-cuda-card:
	$(if $(CARDS),,@false)

# Each of these is worked out once, when it is first used. A card that is newer than the toolkit gets the newest
# code that nvcc knows, but not Hopper's, which runs on no other.
CARDS = $(eval CARDS := $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null \
                                | grep -x '[0-9.]*' | tr -d . | sort -nu))$(CARDS)
newest_known = $(shell $(NVCC) --list-gpu-arch | sed -n 's/^compute_\([0-9]*\)$$/\1/p' \
                       | awk '$$1 <= $(1) && ($$1 != 90 || $(1) == 90)' | sort -n | tail -1)
ARCHES = $(eval ARCHES := $(or $(CUDA_ARCH),$(sort $(foreach card,$(CARDS),$(or $(call newest_known,$(card)),$(card)))),75 90))$(ARCHES)

# Its recipe always runs, even under --question, but touches the file only if the settings have changed.
$(BUILD)/cuda-settings: changed
	+@$(call record,$@,$(foreach name,NVCC CUDA_ARCH,$(call quote,$(name)=$($(name)))) 'CUDA_FINGERPRINT=$(ARCHES)')

# Machine code for each, and PTX from which the driver can compile for later cards. Hopper's own instructions
# need the target 90a, whose PTX is good for no other card.
gencode = $(if $(filter 90,$(1)),-gencode=arch=compute_90a$(comma)code=sm_90a,\
               '-gencode=arch=compute_$(1)$(comma)code=[sm_$(1)$(comma)compute_$(1)]')
NVCC_COMMAND = $(NVCC) -ccbin $(lastword $(CXX)) -std=c++20 $(NVCC_HOST_LEVEL) -lineinfo -Ilib/include -I. $(foreach arch,$(ARCHES),$(call gencode,$(arch))) \
               -Xcompiler=-fPIC,-fvisibility=$(VISIBILITY),-Wall,-Wextra,-Wno-missing-field-initializers,-Wno-psabi $(NVCCFLAGS)
VISIBILITY = hidden
# Hidden visibility would hide __half, and with it the calls that take it. The version script hides the rest.
$(patsubst %,$(BUILD)/lib/cuda/%.cpp.o,gemm gemm_host residue/gemm_residue): VISIBILITY = default
note_nvcc = { $(NVCC) --version | sed -n 's/.*release.* V/nvcc /p'; \
              printf '%s\n' $(call quote,$(strip $(NVCC_HOST_LEVEL) $(ARCHES:%=sm_%) $(NVCCFLAGS))); } > $(1).compiler
CUDA_SHARED = -shared -Xlinker=-z,defs,-u,gemmlab_run,-u,gemmlab_open
CUDA_LIBRARY_PATH = -Xlinker=-rpath,$(dir $(realpath $(HAVE_NVCC)))../lib64

CUDA_LIBRARY := $(BUILD)/lib/libgemmlab_cuda
CUDA_LIBRARY_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(wildcard lib/cuda/precisions/*.cu $(foreach in,lib/cuda lib/cuda/half lib/cuda/residue,$(in)/*.cu $(in)/*.cpp)))
WRAPPER := $(BUILD)/gpu/cuda/wrapper.a
WRAPPER_OBJECTS := $(patsubst %,$(BUILD)/gpu/cuda/wrapper/%.o,card.cu on_device.cpp on_host.cpp rung_entry.cpp)
GPU_TEST_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(wildcard testcpp/tests/cuda/*.cpp testcpp/tests/cuda/*.cu))

define compile_with_nvcc
	$(SAY) "  compile $<"
	$(Q)$(NVCC_LAUNCHER) $(NVCC_COMMAND) -MMD -MP -c $< -o $@ && $(note_checksums)
endef
$(BUILD)/%.cu.o: %.cu $(BUILD)/settings $(BUILD)/cuda-settings gpu/cuda/cuda.mk
	$(compile_with_nvcc)
$(filter %.cpp.o,$(CUDA_LIBRARY_OBJECTS) $(WRAPPER_OBJECTS) $(GPU_TEST_OBJECTS)): $(BUILD)/%.o: % $(BUILD)/settings $(BUILD)/cuda-settings
	$(compile_with_nvcc)

# An archive, so that a plug-in takes from it only what it does not define itself.
$(WRAPPER): $(WRAPPER_OBJECTS)
$(CUDA_LIBRARY).a: $(CUDA_LIBRARY_OBJECTS)
$(WRAPPER) $(CUDA_LIBRARY).a:
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/%.cu.so: $(BUILD)/%.cu.o $(WRAPPER)
	$(Q)$(NVCC_COMMAND) $(CUDA_SHARED) $^ $(CUDA_LIBS) -o $@
	@$(call note_nvcc,$@)
$(patsubst %,$(BUILD)/gpu/cuda/%.cu.so,7_tuned 8_residue host/streamed): $(CUDA_LIBRARY).a
$(BUILD)/ref/%.cu.so: CUDA_LIBS = -lcublas $(CUDA_LIBRARY_PATH)

$(CUDA_LIBRARY).so: $(CUDA_LIBRARY_OBJECTS) lib/cuda/exports.map
	$(Q)$(NVCC_COMMAND) -shared -Xlinker=-z,defs,--version-script=lib/cuda/exports.map,-soname=$(@F) $(CUDA_LIBRARY_OBJECTS) -o $@

CUDA_PLUG_INS := $(patsubst %,$(BUILD)/%.so,$(CUDA_RUNGS) $(wildcard $(filter gpu/%.cu,$(wildcard gpu/cuda/host/*.cu))) \
                                            gpu/cuda/wrapper/peak.cu ref/cublas.cu ref/cublas_xt.cu)

.PHONY: cuda-for-card cuda-lib cu-kernel cu-resources
cuda-for-card: $(CUDA_PLUG_INS)
	@:

all: $(CUDA_PLUG_INS) cuda-lib
all: SELECTION += $(if $(CARDS),cuda)

-include lib/cuda/library.mk

# For ./test_gemm, as cpu-kernel in the Makefile. cu-resources leaves what ptxas says, and the PTX.
NVCC_ON_KERNEL = $(NVCC_COMMAND) $(KERNEL_PATH) $(KERNEL_MACROS) -Igpu/cuda \
                 $(foreach number,$(basename $(KERNEL_FILES)),"$$KERNEL_FILE_$(number)")
cu-kernel: $(WRAPPER)
	$(NVCC_ON_KERNEL) $(CUDA_SHARED) $^ -o $(ELSEWHERE)/kernel.so
	@$(call note_nvcc,$(ELSEWHERE)/kernel.so)
cu-resources:
	$(NVCC_ON_KERNEL) --resource-usage -c -odir $(ELSEWHERE) --keep --keep-dir $(ELSEWHERE) > $(ELSEWHERE)/resources 2>&1
	cat $(ELSEWHERE)/*.ptx >> $(ELSEWHERE)/resources

-include testcpp/tests/cuda/tests.mk

endif
