# make install [PREFIX=DIR] [DESTDIR=DIR]. The GPU libraries go along where they can be built.

PREFIX ?= /usr/local
INSTALL_TO = "$(DESTDIR)$(PREFIX)"
INSTALLED := $(LIBRARY).a $(LIBRARY).so $(if $(HAVE_NVCC),$(CUDA_LIBRARY).so) $(if $(HAVE_OPENCL),$(OPENCL_LIBRARY).so)
GPU_PARTS := $(if $(HAVE_NVCC),cuda) $(if $(HAVE_OPENCL),opencl)

.PHONY: install install-tuner
install: $(INSTALLED) ## the libraries, their headers, and files for pkg-config and CMake, under PREFIX
	install -d $(INSTALL_TO)/include/gemmlab $(INSTALL_TO)/lib/pkgconfig $(INSTALL_TO)/lib/cmake/gemmlab
	install -m 644 $(patsubst %,lib/include/gemmlab/%.h,matrix operand gemm blas cblas tuning tuner $(GPU_PARTS)) $(INSTALL_TO)/include/gemmlab
	install -m 644 $(INSTALLED) $(INSTALL_TO)/lib
	install -m 644 lib/package/gemmlab.pc $(GPU_PARTS:%=lib/package/gemmlab_%.pc) $(INSTALL_TO)/lib/pkgconfig
	install -m 644 lib/package/gemmlab-config.cmake $(INSTALL_TO)/lib/cmake/gemmlab

# It finds each library's plug-in beside itself, under the rung's name.
TUNER_FOLDER = $(INSTALL_TO)/libexec/gemmlab
install-tuner: $(BUILD)/tune_gemm $(BUILD)/step3/4_tuned.cpp.so $(if $(HAVE_OPENCL),$(BUILD)/gpu/opencl/5_tuned.cpp.so) ## tune_gemm, for those libraries
	install -d $(INSTALL_TO)/bin $(TUNER_FOLDER)/opencl
	install $< $(TUNER_FOLDER)
	install -m 644 $(word 2,$^) $(TUNER_FOLDER)/tuned.so
	$(if $(HAVE_OPENCL),install -m 644 $(word 3,$^) $(TUNER_FOLDER)/opencl/tuned.so)
	ln -sf ../libexec/gemmlab/tune_gemm $(INSTALL_TO)/bin

VERSION := $(shell sed -n 's/^Version: //p' lib/package/gemmlab.pc)
DIST ?= build/gemmlab-$(VERSION).tar.gz

.PHONY: dist
dist: ## a tarball of the last commit, in build/
	git archive --prefix=gemmlab-$(VERSION)/ --output="$(DIST)" HEAD
