# The CUDA simulator's tests. Only targets-simulator needs a card.

$(BUILD)/simulator_tests: $(call unit,simulator-tests,$(wildcard testcpp/tests/simulator/*.cpp),-O0) $(SIMULATOR_RUNTIME)
	$(Q)$(LINK) $^ -lgtest_main -lgmock -lgtest -ldl -o $@

.PHONY: test-simulator targets-simulator
test-simulator: $(BUILD)/step1/1_naive.cpp.so $(BUILD)/testcpp/wrong/cuda/no_second_barrier.cu.simulated.so
test-simulator: $(BUILD)/simulator_tests $(BUILD)/test_gemm cuda-for-simulator ## the CUDA ladder, and right and wrong kernels, in the simulator
	BUILD=$(BUILD) $< --gtest_brief=1

targets-simulator: $(BUILD)/test_gemm ## on a machine with a card: the simulator's counts beside Nsight Compute's
	sh testcpp/tests/simulator/compare_with_nsight $< gpu/cuda/[1-6]_*.cu
