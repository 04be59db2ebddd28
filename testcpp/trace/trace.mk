# The tracer. Nothing here is built until a kernel is traced.

# Compile with HOOK_FLAGS, and link without them to HOOKS and to a runtime that defines on_access (hooks.h).
# Each compiler has one sanitizer that sees every width: g++'s address sanitizer skips a store to an address
# just loaded, and clang's thread sanitizer skips vectors of more than 16 bytes.
GCC_HOOK_FLAGS = -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 -Wno-tsan \
                 -include testcpp/trace/hooked_copies.h -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset
CLANG_HOOK_FLAGS = -fsanitize=address -fno-sanitize-address-use-after-scope \
                   $(foreach option,instrumentation-with-call-threshold=0 opt=0 stack=0 globals=0 \
                                    guard-against-version-mismatch=0,-mllvm -asan-$(option))
HOOK_FLAGS = -U_FORTIFY_SOURCE $(if $(findstring clang,$(shell $(CXX) --version)),$(CLANG_HOOK_FLAGS),$(GCC_HOOK_FLAGS))

HOOKS := $(BUILD)/testcpp/trace/hooks.cpp.o
$(HOOKS): FLAGS = -O2
