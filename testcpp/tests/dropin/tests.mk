# The library as others meet it: preloaded under their programs, installed, and unpacked from a tarball.

DROP_IN_TESTS := $(call unit,drop-in-tests,$(wildcard testcpp/tests/dropin/*_test.cpp),-O0)
$(BUILD)/testcpp/tests/dropin/lapack_user.cpp.o: FLAGS = -O2

# Debian keeps the reference libraries here, whichever its libblas.so.3 stands for.
SYSTEM_LIBRARIES = /usr/lib/$(shell $(CXX) -print-multiarch)
REFERENCE_PATH = $(SYSTEM_LIBRARIES)/lapack:$(SYSTEM_LIBRARIES)/blas

$(BUILD)/drop_in_tests: $(DROP_IN_TESTS)
	$(Q)$(LINK) $^ -lgtest_main -lgmock -lgtest -o $@

$(BUILD)/lapack_user: $(BUILD)/testcpp/tests/dropin/lapack_user.cpp.o
	$(Q)$(LINK) $^ $(SYSTEM_LIBRARIES)/lapack/liblapack.so.3 -o $@

.PHONY: test-drop-in targets-drop-in
test-drop-in: $(BUILD)/drop_in_tests $(BUILD)/lapack_user $(BUILD)/test_gemm $(LIBRARY).so $(LIBRARY).a $(OPENCL_LIBRARY).so ## Netlib's testers, numpy, LAPACK and installing
	BUILD=$(BUILD) SYSTEM_LIBRARIES=$(SYSTEM_LIBRARIES) $< --gtest_brief=1

# Reference LAPACK and numpy over the reference BLAS's place, with each library preloaded in turn.
targets-drop-in: $(BUILD)/lapack_user $(LIBRARY).so
	for library in $(abspath $(LIBRARY).so) $(SYSTEM_LIBRARIES)/openblas-pthread/libblas.so.3; do echo $$library; \
	    export LD_LIBRARY_PATH=$(REFERENCE_PATH) LD_PRELOAD=$$library; \
	    $< 4000 && /usr/bin/python3 scripts/tests/numpy_user.py --time || exit; done
