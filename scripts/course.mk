# Handouts and grading. docs/course.md is the manual.

CONFINE := $(if $(findstring linux,$(TARGET)),$(BUILD)/confine)
$(BUILD)/testcpp/confine/confine.cpp.o: FLAGS = -O0
$(BUILD)/confine: $(BUILD)/testcpp/confine/confine.cpp.o
	$(Q)$(LINK) $^ -o $@
