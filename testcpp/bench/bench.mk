# ./bench_gemm. Every .cpp file here is part of it.

BENCH := $(patsubst %,$(BUILD)/%.o,$(wildcard testcpp/bench/*.cpp))
$(BENCH): FLAGS = -O0
$(BUILD)/testcpp/bench/level3.cpp.o: FLAGS = -O1
$(BENCH): | have-benchmark

$(BUILD)/bench_gemm: $(BENCH) $(HARNESS)
	$(Q)$(LINK) $^ -lbenchmark -ldl -o $@

.PHONY: bench have-benchmark
bench: $(BUILD)/bench_gemm $(CPU_PEAK) ## ./bench_gemm: the same kernels under Google Benchmark
	@$(call link_here,bench_gemm)
	@echo "Ready: ./bench_gemm"

have-benchmark:
	@$(CXX) $(CXXFLAGS) -M -x c++ -include benchmark/benchmark.h /dev/null > /dev/null 2>&1 || \
	    { sh scripts/missing benchmark >&2; exit 2; }

test-scripts: $(BUILD)/bench_gemm

clean: clean-bench
.PHONY: clean-bench
clean-bench:
	@rm -f bench_gemm
