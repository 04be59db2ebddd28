# The project's own tests and linters. Students need none of this.

UNIT_FLAGS := $(if $(SANITIZE),-Og -DGEMMLAB_SANITIZED,-O1)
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

.PHONY: setup peers test test-unit test-cli test-ladder test-timed test-sanitizers test-emulated \
        test-cuda-builds test-neon test-old-x86 targets-tutor

setup: ## install what the tests need (Debian or Ubuntu)
	bash scripts/setup

peers: ## install the newest OpenBLAS, BLIS and MKL under build/, without root (needs micromamba or conda)
	bash scripts/install_peers

# Two lanes run side by side, after `make setup` if that was asked for too. The first lane's stages start make
# in the main build, so they run one at a time. The second lane's have builds of their own, and use whatever CPU
# time the first leaves. The few tests that need a quiet machine come last.
MAIN_STAGES := test-cli test-simulator test-scripts test-opencl test-drop-in
OTHER_STAGES := test-cuda-builds test-portable test-macos-builds test-unit test-oldest-gcc test-thread-sanitizer test-trace \
                $(MORE_STAGES)
test: export WHOLE_LIBRARY = yes
test: | $(filter setup,$(MAKECMDGOALS)) ## run every test that fits CI's time
	$(AGAIN) stage/shared-by-both-lanes
	$(AGAIN) main-lane other-lane
	$(AGAIN) stage/test-timed
	@echo "All tests passed."

# Each builds the whole library and the harness once more.
.PHONY: test-slow test-oldest-gcc oldest-gcc-objects
test-slow: ## and the rest: the sanitizers, and other processors under qemu
	$(AGAIN) stage/test-sanitizers
	$(AGAIN) stage/test-emulated

test-oldest-gcc: ## g++ 11 accepts the rungs, the harness and the library, with no warning
	$(AGAIN) CXX=g++-11 CXXFLAGS='-Werror -fsyntax-only' BUILD=build/oldest-syntax oldest-gcc-objects
oldest-gcc-objects: $(HARNESS) $(MAINS) $(patsubst %.so,%.o,$(call rungs,step1 step2 step3)) $(STARTER_KERNELS) \
                    $(BUILD)/units/starter.o $(call cpu_objects_in,blas level3)

.PHONY: shared-by-both-lanes main-lane other-lane
shared-by-both-lanes: $(LADDER) $(LIBRARY).a $(BUILD)/cli_tests $(BUILD)/sanitizer_host tracer
main-lane:
	+@for stage in $(MAIN_STAGES); do $(MAKE) --no-print-directory stage/$$stage || exit; done
# With no MAKEFLAGS it has jobs of its own, and so fills the cores while a test of the first lane waits.
other-lane:
	@MAKEFLAGS= MAKELEVEL=0 nice -n 19 $(MAKE) --no-print-directory $(MAKEOVERRIDES) $(OTHER_STAGES:%=stage/%)

stage/%:
	+@bash -c 'TIMEFORMAT="Stage $* took %0R s, and %0U + %0S s of CPU time."; time $(MAKE) --no-print-directory $*'

test-unit: $(BUILD)/unit_tests ## the library and the checker
	$< --gtest_brief=1

QUIET_TESTS := *IsTimed*:*OnAQuietMachine
test-cli: $(BUILD)/cli_tests $(LADDER) tracer ## ./test_gemm and the build, from the outside
	BUILD=$(BUILD) $< --gtest_brief=1 --gtest_filter='-$(QUIET_TESTS):Sanitize.*'

test-timed: $(BUILD)/cli_tests $(LADDER) test-timed-scripts ## the tests that need a quiet machine
	BUILD=$(BUILD) $< --gtest_brief=1 --gtest_filter='$(QUIET_TESTS)'

test-ladder: $(LADDER)
	$(CHECK) step1 step2 step3 $(LIBRARY).so --sizes 70 --threads 2 --budget 0.01 --vs none --ref builtin

# Nothing is timed in these builds, and less optimisation halves their time.
QUICKLY := LIBRARY_OPTIMISATION=-Og HOT_FLAGS=-O1

# This build also runs what the oldest g++ makes.
# --sanitize hands over to the sanitized build beside its own, so a copy of ./test_gemm is put beside this one.
OLDEST_GCC := CXX=g++-11 CXXFLAGS='-Werror -g1'
test-sanitizers: $(BUILD)/cli_tests $(BUILD)/test_gemm ## the unit tests and the rungs under the address and undefined-behaviour sanitizers, with g++ 11
	$(AGAIN) $(QUICKLY) $(OLDEST_GCC) BUILD=build/oldest-address-undefined SANITIZE=address,undefined test-unit test-ladder
	$(AGAIN) $(OLDEST_GCC) BUILD=build/oldest build/oldest/settings
	cp $(BUILD)/test_gemm build/oldest
	BUILD=build/oldest $< --gtest_brief=1 --gtest_filter='Sanitize.*'

test-emulated: ## NEON and older x86 processors, under qemu-user
ifneq ($(X86),)
	$(AGAIN) $(QUICKLY) CXX=aarch64-linux-gnu-g++ NATIVE=-march=armv8-a test-neon
	$(AGAIN) test-old-x86
else
	@echo "Skipped: the emulated tests run on x86-64 only."
endif

test-cuda-builds: ## all the CUDA code compiles and links; nothing is run
ifneq ($(HAVE_NVCC),)
	$(AGAIN) cuda-builds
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

include $(addprefix testcpp/tests/,cpu_library.mk opencl/tests.mk dropin/tests.mk portable.mk trace/tests.mk lint.mk)
