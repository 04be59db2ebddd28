# libgemmlab_opencl. It holds its kernels as text, and the device's driver compiles them on first use.

OPENCL_LIBRARY := $(BUILD)/lib/libgemmlab_opencl
OPENCL_LIBRARY_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(wildcard lib/opencl/*.cpp lib/opencl/kernels/*.cl))
$(OPENCL_LIBRARY_OBJECTS): FLAGS = -O1
# Hidden visibility would hide OpenCL's types, and with them the calls that take them. The version script hides the rest.
$(BUILD)/lib/opencl/gemm.cpp.o: FLAGS = -O1 -fvisibility=default

$(BUILD)/gpu/opencl/5_tuned.cpp.so: $(OPENCL_LIBRARY_OBJECTS)

$(OPENCL_LIBRARY).so: $(OPENCL_LIBRARY_OBJECTS) lib/opencl/exports.map
	$(Q)$(LINK) $(SHARED) $(OPENCL_LIBRARY_OBJECTS) $(OPENCL_LIBS) -o $@ $(call library_flags,lib/opencl/exports.map)

.PHONY: opencl-lib
opencl-lib: $(OPENCL_LIBRARY).so ## build/lib/libgemmlab_opencl.so
	@mkdir -p build/lib && rm -f build/lib/$(<F) && cp $< build/lib

all: $(if $(HAVE_OPENCL),opencl-lib)
