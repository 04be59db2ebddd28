# The project's own tests and linters. Students need none of this.

UNIT_FLAGS := -O1 $(if $(SANITIZE),-DGEMMLAB_SANITIZED)
HARNESS_TESTS := $(patsubst %,testcpp/tests/unit/%_test.cpp,checker options tutor five_loops)
GPU_PLANNER_TESTS := $(patsubst %,testcpp/tests/unit/%_test.cpp,cuda_plan residue)
LIBRARY_TESTS := $(filter-out $(HARNESS_TESTS) $(GPU_PLANNER_TESTS),$(wildcard testcpp/tests/unit/*.cpp))
UNIT_TESTS := $(call unit,library-tests,$(LIBRARY_TESTS),$(UNIT_FLAGS)) $(call unit,harness-tests,$(HARNESS_TESTS),$(UNIT_FLAGS)) \
              $(call unit,gpu-planner-tests,$(GPU_PLANNER_TESTS),$(UNIT_FLAGS))
CLI_TESTS := $(call unit,cli-tests,$(wildcard testcpp/tests/cli/*.cpp),-O0)

# There are many, and their speed is of no interest.
$(BUILD)/testcpp/wrong/%.cpp.o: FLAGS = -O1 -g1

# The GPU planners are plain C++, so they are tested with no card and no nvcc.
$(BUILD)/planners/%.o: lib/cuda/%.cpp $(BUILD)/settings
	$(SAY) "  compile $<"
	$(Q)$(CXX) $(COMMON) -O1 $(CXXFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/unit_tests: $(patsubst %,$(BUILD)/planners/%.o,plan candidates cost_model stream_plan residue/certificate residue/pieces) $(UNIT_TESTS) $(HARNESS) $(LIBRARY).a
$(BUILD)/cli_tests: $(CLI_TESTS)
$(BUILD)/unit_tests $(BUILD)/cli_tests:
	$(Q)$(LINK) $^ -lgtest_main -lgmock -lgtest -ldl -o $@

LADDER = $(BUILD)/test_gemm $(CPU_PEAK) $(call rungs,step1 step2 step3) $(LIBRARY).so
CHECK = $(BUILD)/test_gemm --seed 1 --timeout 120
AGAIN = +@$(MAKE) --no-print-directory

.PHONY: setup peers test test-unit test-cli test-ladder test-sanitizers test-compilers test-emulated \
        test-cuda-builds test-neon test-old-x86 targets-tutor

setup: ## install what the tests need (Debian or Ubuntu)
	scripts/setup

peers: ## install the newest OpenBLAS, BLIS and MKL under build/, without root (needs micromamba or conda)
	scripts/install_peers

# Two lanes run side by side, after `make setup` if that was asked for too. The first lane's tests look at
# timings, so they run one at a time, and the second lane yields to them. Its stages have builds of their own.
TIMED_STAGES := test-cli test-scripts test-opencl test-drop-in
OTHER_STAGES := test-unit test-sanitizers test-compilers test-emulated test-cuda-builds
test: | $(filter setup,$(MAKECMDGOALS)) ## run every test
	$(AGAIN) shared-by-both-lanes
	$(AGAIN) timed-lane other-lane
	@echo "All tests passed."

.PHONY: shared-by-both-lanes timed-lane other-lane
shared-by-both-lanes: $(LADDER) $(LIBRARY).a $(BUILD)/cli_tests $(BUILD)/sanitizer_host
timed-lane:
	+@for stage in $(TIMED_STAGES); do $(MAKE) --no-print-directory $$stage || exit; done
other-lane:
	+@nice -n 19 $(MAKE) --no-print-directory $(OTHER_STAGES)

test-unit: $(BUILD)/unit_tests ## the library and the checker
	$< --gtest_brief=1

test-cli: $(BUILD)/cli_tests $(LADDER) ## ./test_gemm and the build, from the outside
	BUILD=$(BUILD) $< --gtest_brief=1 --gtest_filter='-Sanitize.*'

test-ladder: $(LADDER)
	$(CHECK) step1 step2 step3 $(LIBRARY).so --sizes 70 --threads 2 --budget 0.01 --vs none --ref builtin

test-sanitizers: $(BUILD)/cli_tests $(BUILD)/test_gemm ## the unit tests and the rungs under the address and undefined-behaviour sanitizers
	$(AGAIN) SANITIZE=address,undefined test-unit test-ladder
	BUILD=$(BUILD) $(BUILD)/cli_tests --gtest_brief=1 --gtest_filter='Sanitize.*'

test-compilers: ## the rungs with clang and with g++ 11, warnings as errors
	$(AGAIN) HOT_FLAGS=-O1 CXX=clang++ BUILD=build/strict-clang CXXFLAGS=-Werror test-ladder
	$(AGAIN) HOT_FLAGS=-O1 CXX=g++-11 BUILD=build/strict-g++-11 CXXFLAGS=-Werror test-ladder

test-emulated: ## NEON and older x86 processors, under qemu-user
ifneq ($(X86),)
	$(AGAIN) CXX=aarch64-linux-gnu-g++ NATIVE=-march=armv8-a test-neon
	$(AGAIN) test-old-x86
else
	@echo "Skipped: the emulated tests run on x86-64 only."
endif

# Nothing will run this code, and from CUDA 12.9 on nvcc can leave it unoptimised.
NVCC_QUICKLY = $(if $(shell $(NVCC) --help | grep -e --Ofast-compile),-Ofc=max)

# For an old card, a consumer's and Hopper, which between them take every branch of the source.
test-cuda-builds: ## all the CUDA code compiles and links; nothing is run
ifneq ($(HAVE_NVCC),)
	$(AGAIN) BUILD=build/strict-cuda CUDA_ARCH="75 86 90" NVCCFLAGS="-Werror=all-warnings $(NVCC_QUICKLY)" \
	    build-cuda-code test-cuda-links
else
	@echo "Skipped: there is no nvcc to compile the CUDA code."
endif

test-neon: $(LADDER)
	GEMMLAB_ISA=neon qemu-aarch64 -L /usr/aarch64-linux-gnu $(CHECK) step3 --check-only --ref builtin

test-old-x86: $(LADDER)
	for cpu in Nehalem max; do qemu-x86_64 -cpu $$cpu $(CHECK) $(LIBRARY).so --check-only --ref builtin || exit; done

# The seconds that each check takes, and each check with its diagnosis. The slowest come last.
targets-tutor: SHELL = bash
targets-tutor: $(LADDER) $(patsubst %,$(BUILD)/%.so,$(wildcard testcpp/wrong/*.cpp testcpp/wrong/*/*.cpp))
	@for kernels in "step[123]/*.cpp testcpp/right/*.c testcpp/right/blislab" "testcpp/wrong/*.cpp testcpp/wrong/*/*.c testcpp/wrong/*/*.cpp"; do \
	    for kernel in $$kernels; do TIMEFORMAT="%R s  $$kernel"; time $(BUILD)/test_gemm $$kernel --check-only &> /dev/null; \
	    done 2>&1 | sort -n | tail -4; echo; done

include $(addprefix testcpp/tests/,cpu_library.mk opencl/tests.mk dropin/tests.mk lint.mk)
