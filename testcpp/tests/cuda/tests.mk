# The tests and benchmarks that need a card.

$(BUILD)/gpu_tests: $(GPU_TEST_OBJECTS) $(CUDA_LIBRARY).a
	$(Q)$(NVCC_COMMAND) $^ -lgtest_main -lgmock -lgtest -o $@

$(BUILD)/residue_bench: $(BUILD)/testcpp/tests/cuda/bench/residue.cu.o $(CUDA_LIBRARY).a
	$(Q)$(NVCC_COMMAND) $^ -lcublas $(CUDA_LIBRARY_PATH) -o $@

WRONG_CUDA := $(patsubst %,$(BUILD)/%.so,$(wildcard testcpp/wrong/cuda/*.cu))
SANITIZER = GEMMLAB_NO_MARGINS=1 compute-sanitizer --error-exitcode 1 --target-processes application-only

.PHONY: test-gpu build-cuda-code build-cuda-tests test-cuda-links test-cuda-results test-cuda-memcheck test-cuda-racecheck targets-cuda
test-gpu: ## on a machine with a card: every GPU test, then the benchmarks
	$(AGAIN) test-cuda-results
	$(AGAIN) test-cuda-memcheck
	$(AGAIN) test-cuda-racecheck
	$(AGAIN) targets-cuda

build-cuda-code: $(BUILD)/gpu_tests $(BUILD)/residue_bench $(CUDA_PLUG_INS) $(CUDA_LIBRARY).so
build-cuda-tests: build-cuda-code $(WRONG_CUDA) $(BUILD)/test_gemm

# A user's program, from either compiler, finds every call in the shared library. This needs no card.
test-cuda-links: $(CUDA_LIBRARY).so
	for compiler in g++ clang++; do \
	    $$compiler -std=c++17 -Ilib/include -isystem $(CUDA_INCLUDE) testcpp/tests/cuda/link/cuda_user.cpp $< -o $(BUILD)/cuda_user \
	    && LD_LIBRARY_PATH=$(<D) $(BUILD)/cuda_user || exit; done

test-cuda-results: build-cuda-tests
	BUILD=$(BUILD) $(BUILD)/gpu_tests --gtest_brief=1

test-cuda-memcheck: build-cuda-tests
	$(SANITIZER) --tool memcheck $(CHECK) cuda cuda/streamed --check-only --in-process
	$(SANITIZER) --tool memcheck $(BUILD)/gpu_tests --gtest_brief=1 --gtest_filter='Kernels*'

# racecheck follows every access to shared memory, so it gets only a dozen of the checks, of several stages each.
test-cuda-racecheck: build-cuda-tests
	for rung in gpu/cuda/*.cu gpu/cuda/host/*.cu; do \
	    $(SANITIZER) --tool racecheck --launch-skip 150 --launch-count 12 $(CHECK) $$rung --check-only --in-process || exit; done
	$(SANITIZER) --tool racecheck $(BUILD)/gpu_tests --gtest_brief=1 --gtest_filter='Kernels*'

HALF_SIZES := 1K,2K,2560,3K,4K,8K,2047,4097,8191
targets-cuda: $(BUILD)/residue_bench $(BUILD)/test_gemm $(CUDA_PLUG_INS)
	$(AGAIN) measure-figures FIGURES="$(CUDA_FIGURES:%=cuda-%)"
	$(BUILD)/test_gemm cuda/tuned --beta 0 --sizes 8192 --budget 5
	$(BUILD)/test_gemm cuda/tuned --beta 0 --sizes 16Kx16x16K,16Kx4x16K
	for precision in s c z; do $(BUILD)/test_gemm cuda/tuned --beta 0 --sizes 1500,4096 --precision $$precision || exit; done
	for a in n t; do for b in n t; do \
	    $(BUILD)/test_gemm cuda/tuned --beta 0 --precision h --transa $$a --transb $$b --sizes $(HALF_SIZES) || exit; done; done
	$(BUILD)/test_gemm cuda/tuned --beta 1 --precision h --sizes 2K,4K,8K
	$(BUILD)/test_gemm cuda/tuned --beta 0 --precision h --sizes 8K --budget 5
	$(BUILD)/test_gemm cuda/streamed --beta 0 --sizes 16K
	$(BUILD)/residue_bench

# ---- With no card: does it all compile? ----

$(BUILD)/workspace_tests: testcpp/tests/cuda/mock/workspace_test.cpp lib/cuda/workspace.cpp $(wildcard lib/cuda/*.h)
	$(Q)$(CXX) $(COMMON) $(CXXFLAGS) -isystem $(CUDA_INCLUDE) $(filter %.cpp,$^) -lgtest_main -lgtest -o $@

.PHONY: test-cuda-workspace
test-cuda-workspace: $(BUILD)/workspace_tests
	$< --gtest_brief=1

# strictly NVCC,CAPABILITY,FOLDER,FLAGS: a make with warnings as errors. Nothing will run its code.
strictly = $(MAKE) --no-print-directory NVCC=$(1) CUDA_ARCH=$(2) BUILD=build/strict-$(3) NVCC_HOST_LEVEL=-O0 \
           NVCCFLAGS="-Werror=all-warnings -Xcompiler=-Werror $(4)"
# Recent toolkits can check device code without generating it, which is most of their work.
DEVICE_SYNTAX_ONLY = $(if $(shell $(NVCC) --help | grep -e --fdevice-syntax-only),--fdevice-syntax-only)
# The oldest toolkit that is supported. `make setup` installs it if there is micromamba.
OLDEST_NVCC ?= $(wildcard build/peers/cuda-12.0/bin/nvcc)

SAMPLES = $(BUILD)/testcpp/tests/cuda/builds/samples.cu.o
.PHONY: cuda-samples cuda-samples-and-rungs cuda-samples-and-host cuda-without-tiles
cuda-samples: $(SAMPLES)
cuda-samples-and-rungs: $(SAMPLES) $(patsubst %,$(BUILD)/gpu/cuda/%.cu.o,6_tensor_cores wrapper/peak)
cuda-samples-and-host: $(SAMPLES) $(patsubst %,$(BUILD)/%.o,lib/cuda/tensor_map.cpp gpu/cuda/wrapper/card.cu)
cuda-without-tiles: $(patsubst %,$(BUILD)/%.cu.o,lib/cuda/precisions/half lib/cuda/float_sums gpu/cuda/5_pipeline gpu/cuda/wrapper/peak)

# Every kernel is checked and every program linked, for Hopper. Then samples that take every branch of the
# source are compiled to machine code, for each kind of card.
CUDA_BUILDS := $(addprefix cuda-build-,everything for-75 for-80 for-90 for-120 with-oldest-toolkit)
.PHONY: cuda-builds $(CUDA_BUILDS)
cuda-builds: $(CUDA_BUILDS) test-cuda-workspace
cuda-build-everything:
	+@$(call strictly,$(NVCC),90,cuda,$(DEVICE_SYNTAX_ONLY)) build-cuda-code test-cuda-links
cuda-build-for-75:
	+@$(call strictly,$(NVCC),75,cuda-75) cuda-without-tiles
cuda-build-for-80 cuda-build-for-90: cuda-build-for-%:
	+@$(call strictly,$(NVCC),$*,cuda-$*) cuda-samples-and-rungs
cuda-build-for-120:
	+@$(if $(filter compute_120,$(shell $(NVCC) --list-gpu-arch)),$(call strictly,$(NVCC),120,cuda-120) cuda-samples,\
	       echo "Skipped: this nvcc does not know compute capability 12.0.")
cuda-build-with-oldest-toolkit:
	+@$(if $(OLDEST_NVCC),$(call strictly,$(OLDEST_NVCC),90,cuda-oldest) cuda-samples-and-host,\
	       echo "Skipped: CUDA 12.0 is not installed.")
