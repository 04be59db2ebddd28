# Handouts and grading. docs/course.md is the manual.

CONFINE := $(BUILD)/confine
$(BUILD)/testcpp/confine/confine.cpp.o: FLAGS = -O0
$(CONFINE): $(BUILD)/testcpp/confine/confine.cpp.o
	$(Q)$(LINK) $^ -o $@

# ---- For scripts/grade ----

.PHONY: grader-programs grader-cpu grader-cuda grader-opencl
# Each builds what all submissions share, and says where.
grader-cpu: $(CPU_ENTRY) $(CPU_PEAK)
grader-cuda: $(if $(HAVE_NVCC),$(WRAPPER) $(BUILD)/gpu/cuda/wrapper/peak.cu.so,cuda)
grader-opencl: $(if $(HAVE_OPENCL),$(OPENCL_RUNG) $(OPENCL_WRAPPER)/peak.cpp.so,opencl)
grader-cpu grader-cuda grader-opencl: $(BUILD)/test_gemm
	@echo $(BUILD)
# Only for a confined grading, since it needs a recent Linux.
grader-programs: $(BUILD)/test_gemm $(CONFINE)

test-scripts: $(CONFINE) $(CPU_ENTRY) $(if $(OPENCL_RUNG),$(OPENCL_RUNG) $(OPENCL_WRAPPER)/peak.cpp.so)

# How steady, how quick and how lean the grader is. It takes about twenty minutes.
.PHONY: targets-course
targets-course: BENCH_COURSE = PYTHONPATH=scripts python3 scripts/tests/bench_course.py
targets-course:
	for name in step1 step2 step3 contest; do $(BENCH_COURSE) $$name && $(BENCH_COURSE) $$name --busy || exit; done
	$(BENCH_COURSE) class --times 20 && $(BENCH_COURSE) class --times 200

# A kernel from anywhere, renamed to PLUG_IN.
graded-%: %
	@for file in $(ELSEWHERE)/kernel.so*; do mv $$file $(ELSEWHERE)/$(PLUG_IN)$${file##*/kernel.so}; done

# The optimiser can hide an OpenMP race, and the sanitizer cannot run confined. So such a kernel gets a
# plain second build, which ./test_gemm --untrusted finds beside the first.
graded-cpu-kernel: cpu-kernel
	@mv $(ELSEWHERE)/kernel.so $(ELSEWHERE)/$(PLUG_IN)
	@mv $(ELSEWHERE)/kernel.so.compiler $(ELSEWHERE)/$(PLUG_IN).compiler
	@if $(call uses_openmp,$(KERNEL_OBJECTS)); then rm $(KERNEL_OBJECTS) && $(MAKE) unoptimised-kernel && \
	    mv $(ELSEWHERE)/kernel.so $(ELSEWHERE)/$(PLUG_IN).unoptimised; fi

# ---- In a handout ----

ifdef ASSIGNMENT_GOAL
# What is not written yet uses nothing.
WARNINGS += -Wno-unused-parameter -Wno-unused-variable
NVCCFLAGS += --diag-suppress=177

.PHONY: grade submit
grade: | $(filter $(ASSIGNMENT_GOAL),$(MAKECMDGOALS)) ## in a handout: your score on the published parts
	@scripts/grade assignment.json $(ASSIGNMENT_FILES) --student You -o build/grade --again --confine none --report text

submit: ## in a handout: write submission.zip
	@python3 -m zipfile -c submission.zip $(ASSIGNMENT_FILES)
	@echo "Wrote submission.zip, with $(ASSIGNMENT_FILES)"
endif
