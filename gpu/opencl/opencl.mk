# The OpenCL rungs and their peer. A .cl file is compiled by the device's driver, when ./test_gemm runs it.

# The compiler is asked only if the answer can matter.
has_header = $(shell $(CXX) $(CXXFLAGS) -M -x c++ -include $(1) /dev/null > /dev/null 2>&1 && echo yes)
ifneq ($(filter all gpu install install-tuner have-clblast,$(MAKECMDGOALS))$(findstring opencl,$(filter-out $(BUILD)/%,$(MAKECMDGOALS))),)
HAVE_OPENCL := $(call has_header,CL/opencl.hpp)
HAVE_CLBLAST := $(and $(HAVE_OPENCL),$(call has_header,clblast.h))
HAVE_OPENCL_DRIVER := $(and $(HAVE_OPENCL),$(wildcard /etc/OpenCL/vendors/*.icd)$(OCL_ICD_FILENAMES)$(OCL_ICD_VENDORS))
endif
GET_OPENCL := install ocl-icd-opencl-dev, opencl-clhpp-headers and a driver such as pocl-opencl-icd

# ./test_gemm asks with `make --question`.
have-opencl:
	$(if $(HAVE_OPENCL),,@false)
have-opencl-driver:
	$(if $(HAVE_OPENCL_DRIVER),,@false)
have-clblast:
	$(if $(HAVE_CLBLAST),,@false)

# A .cl file as the C++ array embedded::NAME.
$(BUILD)/%.cl.o: %.cl $(BUILD)/settings
	$(SAY) "  embed   $<"
	$(Q){ printf 'namespace embedded { extern const char %s[] = R"(' $(notdir $*); cat $<; echo ')"; }'; } \
	    | $(COMPILE) -x c++ -c - -o $@

OPENCL_WRAPPER := $(BUILD)/gpu/opencl/wrapper
OPENCL_DEVICE := $(OPENCL_WRAPPER)/device.cpp.o $(OPENCL_WRAPPER)/oclgrind.cpp.o
OPENCL_RUNNER := $(OPENCL_DEVICE) $(OPENCL_WRAPPER)/on_device.cpp.o
OPENCL_RUNG := $(OPENCL_WRAPPER)/rung_entry.cpp.so
CLBLAST := $(BUILD)/ref/clblast.cpp.so
$(BUILD)/gpu/opencl/%.o $(BUILD)/ref/clblast.cpp.o: FLAGS = -O0
$(OPENCL_WRAPPER)/on_device.cpp.o: FLAGS = -O1

define link_opencl
	$(Q)$(LINK) $(SHARED) $^ $(1) -lOpenCL -ldl -o $@
endef
$(OPENCL_WRAPPER)/peak.cpp.so: $(OPENCL_WRAPPER)/peak.cpp.o $(OPENCL_WRAPPER)/peak.cl.o $(OPENCL_DEVICE)
	$(link_opencl)
$(OPENCL_RUNG): $(OPENCL_RUNG:.so=.o) $(OPENCL_WRAPPER)/sources.cpp.o $(OPENCL_RUNNER)
	$(link_opencl)
$(CLBLAST): $(CLBLAST:.so=.o) $(OPENCL_RUNNER)
	$(call link_opencl,-lclblast)
$(BUILD)/gpu/opencl/%.cpp.so: $(BUILD)/gpu/opencl/%.cpp.o $(OPENCL_RUNNER)
	$(link_opencl)

OPENCL_PLUG_INS := $(if $(HAVE_OPENCL),$(OPENCL_RUNG) $(OPENCL_WRAPPER)/peak.cpp.so $(if $(HAVE_CLBLAST),$(CLBLAST)) \
                   $(patsubst %,$(BUILD)/%.so,$(wildcard $(filter gpu/%.cpp,$(wildcard gpu/opencl/*.cpp)))))

.PHONY: opencl cl-kernel
opencl: SELECTION = $(if $(HAVE_OPENCL),opencl,$(error the OpenCL rungs need CL/opencl.hpp: $(GET_OPENCL)))
opencl: $(OPENCL_PLUG_INS) $(BUILD)/test_gemm ## the OpenCL ladder, from naive to tuned; it runs on a CPU too
	$(select)

all: $(OPENCL_PLUG_INS)
all: SELECTION += $(if $(HAVE_OPENCL_DRIVER),opencl)

# For ./test_gemm, as cpu-kernel in the Makefile. The plug-in reads the list that lies beside it.
cl-kernel: $(OPENCL_RUNG)
	cp $< $(ELSEWHERE)/kernel.so
	printf '%s\n' $(foreach number,$(basename $(KERNEL_FILES)),"$$KERNEL_FILE_$(number)") $(KERNEL_PATH:-I%=%) \
	    "$$PWD/gpu/opencl" > $(ELSEWHERE)/kernel.so.sources

-include lib/opencl/library.mk
