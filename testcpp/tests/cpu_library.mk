# The CPU library's tests that need a build of their own.

.PHONY: test-thread-sanitizer test-thread-pool test-neon-precisions

test-sanitizers: test-thread-sanitizer
test-thread-sanitizer: ## the library's thread pool under ThreadSanitizer
	$(AGAIN) SANITIZE=thread test-thread-pool

# g++ warns that ThreadSanitizer does not know fences. The pool's fence orders only atomics, so no race hides there.
$(BUILD)/lib/cpu/threads/thread_pool.cpp.o: FLAGS += $(if $(filter thread,$(SANITIZE)),-Wno-tsan)

$(BUILD)/testcpp/tests/unit/thread_pool_test.cpp.o: FLAGS = -O1
$(BUILD)/thread_pool_tests: $(BUILD)/testcpp/tests/unit/thread_pool_test.cpp.o $(call cpu_objects_in,threads base)
	$(Q)$(LINK) $^ -lgtest_main -lgtest -o $@

test-thread-pool: $(BUILD)/thread_pool_tests
	$< --gtest_brief=1

# test-neon checks the rungs, which are in double precision. The library has four more.
test-neon: test-neon-precisions
test-neon-precisions: $(BUILD)/emulated_precisions
	qemu-aarch64 -L /usr/aarch64-linux-gnu $< neon

$(BUILD)/testcpp/tests/emulated/precisions.cpp.o: FLAGS = -O1
$(BUILD)/emulated_precisions: $(BUILD)/testcpp/tests/emulated/precisions.cpp.o $(LIBRARY)_core.a
	$(Q)$(LINK) $^ -o $@
