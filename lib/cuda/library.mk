# A handout has no library, and so does not offer this.
cuda-lib: $(CUDA_LIBRARY).so ## build/lib/libgemmlab_cuda.so
	@mkdir -p build/lib && rm -f build/lib/$(<F) && cp $< build/lib
