# The tests of the OpenCL ladder, its library and the tuner. They run on the default device, which may be PoCL.

OPENCL_TESTS := $(call unit,opencl-tests,$(wildcard testcpp/tests/opencl/*_test.cpp),-O0)

$(BUILD)/opencl_tests: $(OPENCL_TESTS) $(BUILD)/lib/opencl/plan.cpp.o $(BUILD)/testcpp/tuner/search.cpp.o $(OPENCL_LIBRARY).so
	$(Q)$(LINK) $^ -lgtest_main -lgmock -lgtest -lOpenCL -Wl,-rpath,'$$ORIGIN/lib' -o $@

$(BUILD)/other_devices.so: $(BUILD)/testcpp/tests/opencl/other_devices.cpp.o
	$(Q)$(LINK) -shared $^ -Wl,--no-as-needed -lOpenCL -ldl -o $@

.PHONY: test-opencl targets-opencl
test-opencl: $(BUILD)/opencl_tests $(BUILD)/other_devices.so $(BUILD)/test_gemm $(BUILD)/tune_gemm $(OPENCL_PLUG_INS) ## the OpenCL ladder and the tuner
	BUILD=$(BUILD) GEMMLAB_TUNING= $< --gtest_brief=1

targets-opencl: $(BUILD)/test_gemm $(OPENCL_PLUG_INS)
	$< opencl
	$< opencl/tuned --sizes 512,768,1K,1500,2K,4K
	GEMMLAB_OPENCL_KERNEL=portable $< opencl/tuned
	for precision in h s c z; do $< opencl/tuned --precision $$precision || exit; done
