// Linked with a kernel that passes takes_floats.h. courses.h looks for it.
extern "C" [[gnu::weak]] void gemmlab_takes_floats() {}
