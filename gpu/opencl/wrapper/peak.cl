// Arithmetic with no memory traffic. Each item does CHAINS x ROUNDS operations on a VECTOR, or on tensor
// cores.

kernel void spin(global real* out, float unknown, int rounds) __attribute__((min_vector_width(512))) {
  const real factor = unknown;
  VECTOR sums[CHAINS];
#pragma unroll
  for (int c = 0; c < CHAINS; ++c)
    sums[c] = (real)(get_local_id(0) + c);  // all different, or they are merged
#pragma unroll 4
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int c = 0; c < CHAINS; ++c) {
#if TENSOR
      double w = sums[c].w, x = sums[c].x, y = sums[c].y, z = sums[c].z;
      __asm__ volatile(
#if TENSOR >= 9
          "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3};"
#else
          "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%4}, {%0,%1};"
          "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%4}, {%4}, {%2,%3};"
#endif
          : "+d"(x), "+d"(y), "+d"(z), "+d"(w)
          : "d"(factor));
      sums[c] = (VECTOR)(x, y, z, w);
#else
      sums[c] = sums[c] * factor + factor;
#endif
    }
  }
#pragma unroll
  for (int c = 1; c < CHAINS; ++c) sums[0] += sums[c];
  if (unknown < 0) *(global VECTOR*)out = sums[0];  // never, but it keeps the sums alive
}
