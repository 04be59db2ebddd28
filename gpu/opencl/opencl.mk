# The OpenCL rungs and their peer. A .cl file is compiled by the device's driver, when ./test_gemm runs it.

# One run of the preprocessor names the headers that it can find.
found_headers = $(shell printf '\043if __has_include(<%s>)\n"%s"\n\043endif\n' $(foreach name,$(1),$(name) $(name)) \
                        | $(CXX) $(CXXFLAGS) -E -P -x c++ - 2> /dev/null | tr -d '"')
OPENCL_HEADER := $(if $(APPLE),OpenCL,CL)/cl.h
OPENCL_HEADERS := $(call found_headers,$(OPENCL_HEADER) clblast.h)
HAVE_OPENCL := $(filter $(OPENCL_HEADER),$(OPENCL_HEADERS))
HAVE_CLBLAST := $(and $(HAVE_OPENCL),$(filter clblast.h,$(OPENCL_HEADERS)))
# Apple's framework has its driver inside.
HAVE_OPENCL_DRIVER := $(and $(HAVE_OPENCL),$(APPLE)$(wildcard /etc/OpenCL/vendors/*.icd)$(OCL_ICD_FILENAMES)$(OCL_ICD_VENDORS))
OPENCL_LIBS := $(if $(APPLE),-framework OpenCL,-lOpenCL)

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
	$(Q)$(LINK) $(SHARED) $^ $(1) $(OPENCL_LIBS) -ldl -o $@
endef
$(OPENCL_WRAPPER)/peak.cpp.so: $(OPENCL_WRAPPER)/peak.cpp.o $(OPENCL_WRAPPER)/peak.cl.o $(OPENCL_DEVICE)
	$(link_opencl)
$(OPENCL_RUNG): $(OPENCL_RUNG:.so=.o) $(OPENCL_WRAPPER)/sources.cpp.o $(OPENCL_WRAPPER)/flat_groups.cl.o $(OPENCL_RUNNER)
	$(link_opencl)
$(CLBLAST): $(CLBLAST:.so=.o) $(OPENCL_RUNNER)
	$(call link_opencl,-lclblast)
# The targets are listed, because make 3.81 would prefer the CPU's pattern rule to a later one.
OPENCL_CPP_RUNGS := $(patsubst %,$(BUILD)/%.so,$(wildcard $(filter gpu/%.cpp,$(wildcard gpu/opencl/*.cpp))))
$(OPENCL_CPP_RUNGS): %.so: %.o $(OPENCL_RUNNER)
	$(link_opencl)

OPENCL_PLUG_INS := $(if $(HAVE_OPENCL),$(OPENCL_RUNG) $(OPENCL_WRAPPER)/peak.cpp.so $(if $(HAVE_CLBLAST),$(CLBLAST)) $(OPENCL_CPP_RUNGS))

.PHONY: opencl cl-kernel
opencl: SELECTION = $(if $(HAVE_OPENCL),opencl,$(error $(call missing,opencl)))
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
-include testcpp/trace/opencl/simulate.mk
