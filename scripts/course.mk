# Handouts and grading. docs/course.md is the manual.

CONFINE := $(BUILD)/confine
$(BUILD)/testcpp/confine/confine.cpp.o: FLAGS = -O0
$(CONFINE): $(BUILD)/testcpp/confine/confine.cpp.o
	$(Q)$(LINK) $^ -o $@

# ---- For scripts/grade ----

# These build what all submissions share. The first says where.
.PHONY: grader-programs grader-cpu grader-cuda grader-opencl
.PHONY: grader-cpu-tracer grader-cpu-unvectorised grader-cuda-simulator grader-opencl-simulator
grader-programs: $(BUILD)/test_gemm $(CONFINE)
	@echo $(BUILD)
grader-cpu: $(CPU_ENTRY) $(CPU_PEAK)
grader-cuda: $(if $(HAVE_NVCC),$(WRAPPER) $(BUILD)/gpu/cuda/wrapper/peak.cu.so,no-nvcc)
grader-opencl: $(if $(HAVE_OPENCL),$(OPENCL_RUNG) $(OPENCL_WRAPPER)/peak.cpp.so,opencl)
grader-cpu-tracer grader-cpu-unvectorised: tracer
grader-cuda-simulator: $(SIMULATOR)
grader-opencl-simulator: $(SIMULATOR) $(OPENCL_TRANSLATOR)

.PHONY: no-nvcc
no-nvcc:
	$(error this rubric is graded on an NVIDIA card, and needs nvcc. Only one with counts and no speed is simulated)

test-scripts: $(CONFINE) $(CPU_ENTRY) $(BUILD)/sanitizer_host grader-cpu-tracer grader-opencl-simulator
test-scripts: $(if $(OPENCL_RUNG),$(OPENCL_RUNG) $(OPENCL_WRAPPER)/peak.cpp.so)

# Ten gradings of one submission, on an idle and on a busy machine, and then a class of 30. It takes half an hour.
.PHONY: targets-course
targets-course: BENCH_COURSE = PYTHONPATH=scripts python3 scripts/tests/bench_course.py
targets-course:
	for name in step1 step2 step3 contest opencl cuda; do \
	    $(BENCH_COURSE) $$name && $(BENCH_COURSE) $$name --busy && $(BENCH_COURSE) $$name --students 30 || exit; done

# Each goal from here on builds a kernel from anywhere, and leaves it in ELSEWHERE as PLUG_IN. With -MD the
# compiler lists the headers that it read, in which the grader looks for libraries.
ifdef PLUG_IN
MORE_FLAGS = $(GRADED_FLAGS) $(if $(filter %.o %.asm simulated-%,$@),-MD)
name_plug_in = for file in $(ELSEWHERE)/kernel.so*; do mv $$file $(ELSEWHERE)/$(1)$${file\#\#*/kernel.so}; done

graded-%: %
	@$(call name_plug_in,$(PLUG_IN))

# A kernel that will be traced is compiled only once, so the very code that is checked is counted.
ifdef TRACED_TOO
$(KERNEL_OBJECTS): %.o: %.asm
	$(CXX) $(NATIVE) -x assembler -c $< -o $@
endif

# ./test_gemm finds a traced build beside a plain one. Here it is both.
graded-traced-kernel: traced-kernel
	@cp $(ELSEWHERE)/kernel.so $(ELSEWHERE)/$(PLUG_IN)
	@$(call name_plug_in,$(PLUG_IN).traced)

# The optimiser can hide an OpenMP race, and the sanitizer cannot run confined. So such a kernel gets a
# plain second build, which ./test_gemm --untrusted finds beside the first.
graded-cpu-kernel: cpu-kernel
	@$(call name_plug_in,$(PLUG_IN))
	@if $(call uses_openmp,$(KERNEL_OBJECTS)); then rm $(KERNEL_OBJECTS) && $(MAKE) unoptimised-kernel TRACED_TOO= && \
	    mv $(ELSEWHERE)/kernel.so $(ELSEWHERE)/$(PLUG_IN).unoptimised; fi

# CUDA's host code runs beside the clock. All its names but the entry points are made private, so that it can
# replace nothing of ours, and host-calls lists all that it calls, system calls included.
screened-cu-kernel graded-cu-kernel: ARCHES = $(CUDA_FINGERPRINT)
screened-cu-kernel:
	$(NVCC_ON_KERNEL) -w -MD -c -odir $(ELSEWHERE)
	cd $(ELSEWHERE) && ld -r --force-group-allocation *.o -o whole && \
	    objcopy -w -G '_Z4gemm*' -G '_ZN3lab6launch*' -G _Z13kernel_methodv whole kernel.o && \
	    { nm -u kernel.o | awk '{ print $$NF }'; \
	      objdump -d --no-show-raw-insn kernel.o | awk '$$2 ~ /^(syscall|sysenter|int|svc)$$/ { print $$2 }'; } > host-calls
graded-cu-kernel: screened-cu-kernel $(WRAPPER)
	$(NVCC_COMMAND) $(CUDA_SHARED) $(ELSEWHERE)/kernel.o $(WRAPPER) -o $(ELSEWHERE)/$(PLUG_IN) \
	    $(if $(filter cublas,$(GRADED_LIBRARIES)),-lcublas $(CUDA_LIBRARY_PATH))
	@$(call note_nvcc,$(ELSEWHERE)/$(PLUG_IN))
endif

# ---- In a handout ----

ifdef ASSIGNMENT_GOAL
# What is not written yet uses nothing.
WARNINGS += -Wno-unused-parameter -Wno-unused-variable
NVCCFLAGS += --diag-suppress=177

.PHONY: check grade submit
check: SELECTION = $(or $(ASSIGNMENT_KERNELS),$(error here the command is $(ASSIGNMENT_START)))
check: $(BUILD)/test_gemm $(CPU_PEAK) ## in a handout: check and time your kernels, built as they are graded
	$(select) > /dev/null
	@status=0; for arguments in $(ASSIGNMENT_RUNS); do \
	    echo "./test_gemm $$arguments"; ./test_gemm $$arguments $(ARGS) || status=1; done; exit $$status

grade: | $(filter $(ASSIGNMENT_GOAL),$(MAKECMDGOALS)) ## in a handout: your score on the published parts
	@$(PYTHON) scripts/grade assignment.json $(ASSIGNMENT_FILES) --student You -o build/grade --again --confine none --report text

submit: ## in a handout: write submission.zip
	@$(PYTHON) -m zipfile -c submission.zip $(ASSIGNMENT_FILES)
	@echo "Wrote submission.zip, with $(ASSIGNMENT_FILES)"
endif
