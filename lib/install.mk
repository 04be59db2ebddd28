# make install [PREFIX=DIR] [DESTDIR=DIR]. The GPU libraries go along where they can be built.

PREFIX ?= /usr/local
LDCONFIG ?= /sbin/ldconfig

# Only bash expands the tilde in `make install PREFIX=~/.local`. These keep a path's spaces, as make's own
# functions for paths do not. The ^ marks where the path starts.
first_folder = $(firstword $(subst /, ,$(1)))
home_of = $(or $(if $(filter ~,$(1)),$(HOME),$(wildcard $(1))),$(error there is no home folder $(1)))
with_home = $(subst ^$(call first_folder,$(1)),$(call home_of,$(call first_folder,$(1))),^$(1))
absolute = $(if $(filter ~%,$(firstword $(1))),$(call with_home,$(1)),$(if $(filter-out /%,$(firstword $(1))),$(CURDIR)/)$(1))

FINAL_PREFIX = $(call absolute,$(PREFIX))
INSTALL_TO = $(call quote,$(call absolute,$(DESTDIR))$(FINAL_PREFIX))
INSTALLED := $(LIBRARY).a $(LIBRARY).so $(if $(HAVE_NVCC),$(CUDA_LIBRARY).so) $(if $(HAVE_OPENCL),$(OPENCL_LIBRARY).so)
GPU_PARTS := $(if $(HAVE_NVCC),cuda) $(if $(HAVE_OPENCL),opencl)

# With a backslash before whatever pkg-config would take for a space, a quote or a comment.
PRINT_FINAL_PREFIX = printf 'final_prefix=%s\n' $(call quote,$(FINAL_PREFIX)) | sed 's/[[:space:]\#"'\''\]/\\&/g'
# Apple's linker takes one run path at a time, and its OpenCL is a framework.
FOR_THIS_LINKER = $(if $(APPLE),sed $(FOR_APPLE),cat)
FOR_APPLE = -e 's/-Xlinker -rpath=\([^:]*\):/-Wl,-rpath,\1 -Wl,-rpath,/' -e 's/-lOpenCL/-framework OpenCL/' -e 's/-lstdc++/-lc++/'
# The loader knows folders such as /usr/local/lib only through its cache, which only root can write.
REFRESH_LOADER = $(LDCONFIG) -vNX 2>/dev/null | sed -n 's/^\(\/[^:]*\):.*/\1/p' | while read -r folder; do \
    if [ "$$folder" -ef $(INSTALL_TO)/lib ]; then $(LDCONFIG) || :; fi; done

.PHONY: install install-tuner
install: $(INSTALLED) ## the libraries, their headers, and files for pkg-config and CMake, under PREFIX
	install -d $(INSTALL_TO)/include/gemmlab $(INSTALL_TO)/lib/pkgconfig $(INSTALL_TO)/lib/cmake/gemmlab
	install -m 644 $(patsubst %,lib/include/gemmlab/%.h,matrix operand gemm blas cblas tuning tuner $(GPU_PARTS)) $(INSTALL_TO)/include/gemmlab
	install -m 644 $(INSTALLED) $(INSTALL_TO)/lib
	for name in gemmlab $(GPU_PARTS:%=gemmlab_%); do file=$(INSTALL_TO)/lib/pkgconfig/$$name.pc; \
	    { $(PRINT_FINAL_PREFIX); $(FOR_THIS_LINKER) lib/package/$$name.pc; } > "$$file" && chmod 644 "$$file" || exit; done
	install -m 644 lib/package/gemmlab-config.cmake $(INSTALL_TO)/lib/cmake/gemmlab
	$(if $(APPLE),for name in $(basename $(notdir $(filter %.so,$^))); do ln -sf $$name.so $(INSTALL_TO)/lib/$$name.dylib || exit; done)
	$(if $(DESTDIR)$(APPLE),,@$(REFRESH_LOADER))

# It finds each library's plug-in beside itself, under the rung's name.
TUNER_FOLDER = $(INSTALL_TO)/libexec/gemmlab
install-tuner: $(BUILD)/tune_gemm $(BUILD)/lib/tuned.so $(if $(HAVE_OPENCL),$(BUILD)/gpu/opencl/5_tuned.cpp.so) ## tune_gemm, for those libraries
	install -d $(INSTALL_TO)/bin $(TUNER_FOLDER)/opencl
	install $< $(TUNER_FOLDER)
	install -m 644 $(word 2,$^) $(TUNER_FOLDER)/tuned.so
	$(if $(HAVE_OPENCL),install -m 644 $(word 3,$^) $(TUNER_FOLDER)/opencl/tuned.so)
	ln -sf ../libexec/gemmlab/tune_gemm $(INSTALL_TO)/bin

VERSION := $(shell sed -n 's/^Version: //p' lib/package/gemmlab.pc)
DIST ?= build/gemmlab-$(VERSION).tar.gz

.PHONY: dist
dist: ## a tarball of the last commit, in build/
	git archive --prefix=gemmlab-$(VERSION)/ --output=$(call quote,$(call absolute,$(DIST))) HEAD
