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

# ---- For the cross-build for macOS ----

# Apple's framework cannot be installed here. In its place stand Khronos's headers, and a list of the functions
# of OpenCL 1.2 for the linker.
STAND_IN := $(BUILD)/frameworks
$(STAND_IN)/OpenCL.framework/OpenCL.tbd:
	@mkdir -p $(@D) && ln -sfn /usr/include/CL $(@D)/Headers && ln -sfn /usr/include/CL $(STAND_IN)/CL
	@{ printf '%s\n' '--- !tapi-tbd' 'tbd-version: 4' 'targets: [ arm64-macos ]' 'install-name: /OpenCL' 'exports:' \
	       '  - targets: [ arm64-macos ]' '    symbols:'; \
	   nm -D $$(g++ -print-file-name=libOpenCL.so) | sed -n 's/.* \(cl[A-Za-z0-9]*\)@@OPENCL_1\..*/      - _\1/p'; echo ...; } > $@

.PHONY: macos-opencl
macos-code: macos-opencl
macos-opencl: COMMON += -iframework $(STAND_IN) -isystem $(STAND_IN)
macos-opencl: OPENCL_LIBS += -F$(STAND_IN)
macos-opencl: $(OPENCL_RUNG) $(OPENCL_WRAPPER)/peak.cpp.so $(OPENCL_CPP_RUNGS) $(OPENCL_LIBRARY).so
ifneq ($(filter %/macos-c++,$(CXX)),)
$(OPENCL_LIBRARY_OBJECTS) $(patsubst %,$(BUILD)/%.o,$(wildcard gpu/opencl/*.cpp gpu/opencl/wrapper/*.cpp)): \
    | $(STAND_IN)/OpenCL.framework/OpenCL.tbd
endif
