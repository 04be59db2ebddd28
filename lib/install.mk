# make install [PREFIX=DIR] [DESTDIR=DIR]. libgemmlab_cuda goes along where there is an nvcc.

PREFIX ?= /usr/local
INSTALL_TO = "$(DESTDIR)$(PREFIX)"
INSTALLED := $(LIBRARY).a $(LIBRARY).so $(if $(HAVE_NVCC),$(CUDA_LIBRARY).so)

.PHONY: install
install: $(INSTALLED) ## the libraries, their headers, and files for pkg-config and CMake, under PREFIX
	install -d $(INSTALL_TO)/include/gemmlab $(INSTALL_TO)/lib/pkgconfig $(INSTALL_TO)/lib/cmake/gemmlab
	install -m 644 $(patsubst %,lib/include/gemmlab/%.h,matrix operand gemm blas cblas $(if $(HAVE_NVCC),cuda)) $(INSTALL_TO)/include/gemmlab
	install -m 644 $(INSTALLED) $(INSTALL_TO)/lib
	install -m 644 lib/package/gemmlab.pc $(if $(HAVE_NVCC),lib/package/gemmlab_cuda.pc) $(INSTALL_TO)/lib/pkgconfig
	install -m 644 lib/package/gemmlab-config.cmake $(INSTALL_TO)/lib/cmake/gemmlab

VERSION := $(shell sed -n 's/^Version: //p' lib/package/gemmlab.pc)
DIST ?= build/gemmlab-$(VERSION).tar.gz

.PHONY: dist
dist: ## a tarball of the last commit, in build/
	git archive --prefix=gemmlab-$(VERSION)/ --output="$(DIST)" HEAD
