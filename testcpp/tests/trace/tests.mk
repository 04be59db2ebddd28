# The tests of the CPU tracer and of --explain's advice. Those from the outside are in cli/explain_test.cpp.

.PHONY: test-trace test-trace-neon targets-explain

$(BUILD)/trace_tests: $(call unit,trace-tests,$(wildcard testcpp/tests/trace/*.cpp),-O0) $(CPU_EXPLAINER) $(HARNESS)
	$(Q)$(LINK) $^ -lgtest_main -lgmock -lgtest -ldl -o $@

test-trace: $(BUILD)/trace_tests test-trace-neon ## the tracer's reading of assembly, its caches, and the advice
	$< --gtest_brief=1

# The rung `simd`, with probes, on an emulated Arm.
TRACED_NEON := $(BUILD)/traced-neon
NEON_CXX = aarch64-linux-gnu-g++ -std=c++20 -Ilib/include -I. -pthread
test-trace-neon: $(TRACER)
	@mkdir -p $(TRACED_NEON)
	$(NEON_CXX) -O3 -fno-jump-tables -S step3/1_simd.cpp -o $(TRACED_NEON)/simd
	$(TRACER) $(TRACED_NEON)/all.s $(TRACED_NEON)/simd
	$(NEON_CXX) -O2 -mgeneral-regs-only -c testcpp/trace/cpu/runtime/recorder.cpp -o $(TRACED_NEON)/recorder.o
	$(NEON_CXX) -static testcpp/tests/trace/emulated/listener.cpp $(TRACED_NEON)/simd.probed.s $(TRACED_NEON)/recorder.o -o $(TRACED_NEON)/run
	qemu-aarch64 $(TRACED_NEON)/run

# It rests on timings, so it needs an idle machine, and CI does not run it.
targets-explain: $(BUILD)/test_gemm $(CPU_PEAK) tracer
	@grep -v '^#' testcpp/slow/cases.txt | while read -r cause arguments; do \
	    found=$$($(BUILD)/test_gemm --explain $$arguments --vs none | sed -n 's/.*Try next: *1\. \([a-z-]*\),.*/\1/p'); \
	    printf '%-6s %-20s %s\n' "$$([ "$${found:-none}" = $$cause ] && echo right || echo WRONG)" "$${found:-none}" "$$arguments"; \
	done
