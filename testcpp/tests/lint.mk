# The linters. Include this last, when all the units are known.

PYTHON_SCRIPTS = $(shell grep -slE '^.!.*python' scripts/*) scripts/gemmlab
SOURCES = $(shell find lib ref step1 step2 step3 gpu testcpp -type f | grep -E '[.](c|cpp|h|cu|cuh|cl)$$')

.PHONY: lint lint-cpp lint-python format
lint: lint-cpp lint-python ## clang-format, clang-tidy, ruff and mypy

lint-python:
	build/venv/bin/ruff check scripts $(PYTHON_SCRIPTS)
	build/venv/bin/ruff format --check scripts $(PYTHON_SCRIPTS)
	build/venv/bin/mypy --config-file scripts/pyproject.toml $(PYTHON_SCRIPTS)

format:
	@clang-format -i $(SOURCES)

# The libraries are built file by file, but linted a folder at a time.
$(foreach folder,cpu/gemm cpu/level3 cpu/threads cpu/base opencl,\
    $(eval LINTED := $(call unit,lib-$(subst /,-,$(folder)),$(wildcard lib/$(folder)/*.cpp))))

# Other processors' kernels, and without nvcc the CUDA host code, cannot be read here.
UNREADABLE = $(if $(X86),%/neon.cpp,lib/cpu/kernels/avx%) $(if $(HAVE_NVCC),,gpu/cuda/% lib/cuda/% testcpp/tests/cuda/%)
LONE_FILES = $(filter-out $(UNREADABLE) $(UNIFIED_FILES),$(filter %.cpp,$(SOURCES)))

.SECONDEXPANSION:
lint-cpp: $(UNITS:%=tidy-unit/%) $$(addprefix tidy/,$$(LONE_FILES))
	@clang-format --dry-run --Werror $(SOURCES)

# From version 22 on, clang-tidy skips the system's headers, which makes it three times as fast.
CLANG_TIDY = $(firstword $(shell command -v clang-tidy-22) clang-tidy)
# Nearly all of the path analyser's time would go to a few functions that it can never finish. It spends minutes
# inside GoogleTest's macros too, and the wrong kernels have their bugs on purpose, so those get every check but that.
tidy = $(CLANG_TIDY) --quiet $(if $(filter %_test.cpp testcpp/wrong/% testcpp/slow/% testcpp/cheats/%,$^),'--checks=-clang-analyzer-*') --config-file=.clang-tidy $< -- \
       $(COMMON) $(if $(X86),-mavx512f -mfma) -isystem $(CUDA_INCLUDE) -Xclang -analyzer-config -Xclang max-nodes=5000 2> /dev/null

tidy/%: % | $(filter setup,$(MAKECMDGOALS))
	@$(tidy)
tidy-unit/%: $(BUILD)/units/%/UnifiedSource.cpp $$(FILES_OF_$$*) | $(filter setup,$(MAKECMDGOALS))
	@$(tidy)
