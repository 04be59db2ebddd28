# make gpu: the ladders that this machine has a device for. With none, CUDA's runs in the simulator.

GPU_LADDERS = $(or $(strip $(if $(CARDS),cuda) $(if $(HAVE_OPENCL_DRIVER),opencl)),cuda)
cuda_goals = cuda-for-simulator cuda-for-any-card
opencl_goals = $(OPENCL_PLUG_INS)

# The goals go to a make of their own, so that no other target has to look for a card.
.PHONY: gpu
gpu: SELECTION = $(GPU_LADDERS)
gpu: $(BUILD)/test_gemm ## whichever of the CUDA and OpenCL ladders this machine has
	+@$(MAKE) --no-print-directory $(foreach ladder,$(GPU_LADDERS),$($(ladder)_goals))
	$(select)
