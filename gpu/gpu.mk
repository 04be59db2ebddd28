# make gpu: whichever ladders this machine can run. With no card, CUDA's is built only if it is the only one.

ifneq ($(filter gpu,$(MAKECMDGOALS)),)
GPU_LADDERS := $(if $(HAVE_NVCC),$(if $(CARDS)$(if $(HAVE_OPENCL),,alone),cuda)) $(if $(HAVE_OPENCL),opencl)
endif

.PHONY: gpu
gpu: SELECTION = $(or $(strip $(GPU_LADDERS)),$(error the GPU ladders need OpenCL or CUDA: $(GET_OPENCL), or the CUDA toolkit))
gpu: $(if $(filter cuda,$(GPU_LADDERS)),$(CUDA_PLUG_INS)) $(if $(filter opencl,$(GPU_LADDERS)),$(OPENCL_PLUG_INS))
gpu: $(BUILD)/test_gemm ## whichever of the CUDA and OpenCL ladders this machine has
	$(select)
