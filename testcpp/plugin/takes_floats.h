// Compiled behind a kernel's source, in C or C++. It compiles only if the kernel's entry point takes floats.
#ifdef __cplusplus

template <class Pointer>
constexpr bool kGemmlabCallable = requires(Pointer x) {
  square_dgemm(1, x, x, x);
}
|| requires(Pointer x) { bl_dgemm(1, 1, 1, x, 1, x, 1, x, 1); }
|| requires(Pointer x) { MY_MMult(1, 1, 1, x, 1, x, 1, x, 1); }
|| requires(Pointer x) { MyGemm(1, 1, 1, x, 1, x, 1, x, 1); };
static_assert(kGemmlabCallable<float*> && !kGemmlabCallable<double*>);

#else

// These leave the parameters open, so a name that the kernel lacks fits floats and doubles alike.
void square_dgemm(), bl_dgemm(), MY_MMult(), MyGemm();

#define GEMMLAB_IS(name, ...) __builtin_types_compatible_p(__typeof__(name), void(__VA_ARGS__))
#define GEMMLAB_SIZED(name, Size, In, Out)   \
  (GEMMLAB_IS(name, Size, In*, In*, Out*) || \
   GEMMLAB_IS(name, Size, Size, Size, In*, Size, In*, Size, Out*, Size))
#define GEMMLAB_FITS(name, In, Out)                                               \
  (GEMMLAB_SIZED(name, int, In, Out) || GEMMLAB_SIZED(name, unsigned, In, Out) || \
   GEMMLAB_SIZED(name, long, In, Out) || GEMMLAB_SIZED(name, unsigned long, In, Out))
#define GEMMLAB_FLOATS(name)                                                       \
  ((GEMMLAB_FITS(name, float, float) || GEMMLAB_FITS(name, const float, float)) && \
   !GEMMLAB_FITS(name, double, double))
_Static_assert(GEMMLAB_FLOATS(square_dgemm) || GEMMLAB_FLOATS(bl_dgemm) || GEMMLAB_FLOATS(MY_MMult) ||
                   GEMMLAB_FLOATS(MyGemm),
               "");

#endif
