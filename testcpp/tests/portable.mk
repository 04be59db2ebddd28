# The lab on other systems, as far as Linux can stand in for them. docs/machines.md says what each needs.

.PHONY: test-macos-builds macos-code macos-install macos-rewritten test-portable portable-lab

export MACOS_TOOLS ?= $(CURDIR)/build/macos-tools

FOR_A_MAC := BUILD=build/macos CXX=testcpp/tests/portable/macos-c++ NATIVE=-mcpu=apple-m1 NM=llvm-nm AR=llvm-ar \
             CXXFLAGS='-Werror -O0' NVCC=none

test-macos-builds: ## the lab compiles and links for a Mac, with no warning; nothing is run
ifneq ($(wildcard $(MACOS_TOOLS)/sdk),)
	$(AGAIN) $(FOR_A_MAC) macos-code macos-install
	$(AGAIN) macos-rewritten
else
	@echo "Skipped: the tools that build for macOS are not installed. \`make setup\` installs them."
endif

macos-code: $(LADDER) $(BUILD)/tune_gemm $(CONFINE) $(BUILD)/testcpp/right/my_mmult.cpp.so \
            $(BUILD)/testcpp/harness/process/host/sanitizer_host.cpp.o tracer $(SIMULATOR)

# The tracer rewrites Apple's assembly, and the simulator Apple's headers. This machine's builds of the two do that here.
macos-rewritten: TRACED := build/macos/traced
macos-rewritten: $(TRACER) $(TRANSLATOR)
	rm -rf $(TRACED) && mkdir -p $(TRACED)
	$(AGAIN) --silent $(FOR_A_MAC) TRACER=$(TRACER) TRANSLATOR=$(TRANSLATOR) $(^:%=--old-file=%) \
	    ELSEWHERE=$(TRACED) KERNEL_FILES=0.cxx KERNEL_FILE_0=step2/2_packed.cpp LAST_FLAGS=-O3 \
	    sampled-kernel build/macos/gpu/cuda/3_shared_tiles.cu.simulated.so

# A program links with the installed library, both as pkg-config says and statically.
macos-install: STAGED = $(BUILD)/staged
macos-install: $(LIBRARY).a $(LIBRARY).so
	$(AGAIN) --silent install PREFIX=$(STAGED)
	$(LINK) -x c lib/examples/multiply.c -o $(STAGED)/shared $$(pkg-config --cflags --libs $(STAGED)/lib/pkgconfig/gemmlab.pc)
	$(LINK) $(STAGED)/lib/libgemmlab.a -I$(STAGED)/include -x c lib/examples/multiply.c -o $(STAGED)/static

# Without __linux__, each file takes the branch that it has for other systems. libc++ must then be told of threads.
AS_ELSEWHERE := -stdlib=libc++ -U__linux__ -D_LIBCPP_HAS_THREAD_API_PTHREAD

test-portable: ## the lab with clang, libc++ and none of the calls that only Linux has, warnings as errors
	$(if $(filter 3.81,$(MAKE_VERSION)),,@echo "Skipped: a Mac's make is 3.81. To test with that, put one first on the PATH.")
	$(AGAIN) BUILD=build/portable CXX=clang++ CXXFLAGS='-Werror -Wno-unused-command-line-argument $(AS_ELSEWHERE)' \
	    HOT_FLAGS=-O1 LIBRARY_OPTIMISATION=-O1 WHOLE_LIBRARY= portable-lab

# make 3.81 lifts the limit on the stack, and one test overflows it.
portable-lab: test-ladder
	ulimit -s 8192 && BUILD=$(BUILD) build/venv/bin/python3 -m pytest -q scripts/tests/portable_lab.py
