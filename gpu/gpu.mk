# make gpu: whichever ladders this machine can run. If it can run neither, whichever it can build.

ifneq ($(filter gpu,$(MAKECMDGOALS)),)
GPU_LADDERS := $(or $(strip $(if $(CARDS),cuda) $(if $(HAVE_OPENCL_DRIVER),opencl)),\
                    $(if $(HAVE_NVCC),cuda) $(if $(HAVE_OPENCL),opencl))
endif

.PHONY: gpu
gpu: SELECTION = $(or $(strip $(GPU_LADDERS)),$(error the GPU ladders need OpenCL or CUDA. $(call missing,opencl)))
gpu: $(if $(filter cuda,$(GPU_LADDERS)),$(CUDA_PLUG_INS)) $(if $(filter opencl,$(GPU_LADDERS)),$(OPENCL_PLUG_INS))
gpu: $(BUILD)/test_gemm ## whichever of the CUDA and OpenCL ladders this machine has
	$(select)
