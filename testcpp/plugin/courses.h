// The entry points of other courses. All compute C += A B.
#pragma once

#include <type_traits>

#include "call.h"

template <class In>
using SquareGemm = void(int n, In* A, In* B, std::remove_const_t<In>* C);
template <class In>
using StridedGemm = void(int m, int n, int k, In* A, int lda, In* B, int ldb, std::remove_const_t<In>* C,
                         int ldc);

// Each may have C linkage or C++'s, and const operands or not. Those that a kernel lacks are null.
[[gnu::weak]] SquareGemm<double> square_dgemm;
[[gnu::weak]] SquareGemm<const double> square_dgemm;
[[gnu::weak]] SquareGemm<float> square_dgemm, square_sgemm;
[[gnu::weak]] SquareGemm<const float> square_dgemm, square_sgemm;
[[gnu::weak]] StridedGemm<double> bl_dgemm, MY_MMult, MyGemm;
[[gnu::weak]] StridedGemm<const double> bl_dgemm, MY_MMult, MyGemm;
[[gnu::weak]] StridedGemm<float> bl_dgemm, bl_sgemm, MY_MMult, MyGemm;
[[gnu::weak]] StridedGemm<const float> bl_dgemm, bl_sgemm, MY_MMult, MyGemm;
namespace in_c {
extern "C" {
[[gnu::weak]] SquareGemm<double> square_dgemm;
[[gnu::weak]] SquareGemm<float> square_sgemm;
[[gnu::weak]] StridedGemm<double> bl_dgemm, MY_MMult, MyGemm;
[[gnu::weak]] StridedGemm<float> bl_sgemm;

// A name with C linkage does not tell its types. The Makefile links this in where they are floats.
[[gnu::weak]] void gemmlab_takes_floats();
}
}  // namespace in_c

namespace lab {

// Whichever of them the kernel defines on Real.
template <class Real>
class CourseKernel {
 public:
  CourseKernel() {
    take_each<Real>(square_dgemm, bl_dgemm, MY_MMult, MyGemm);
    take_each<const Real>(square_dgemm, bl_dgemm, MY_MMult, MyGemm);
    constexpr bool kFloats = std::is_same_v<Real, float>;
    if constexpr (kFloats) {
      take_single<Real>(square_sgemm, bl_sgemm);
      take_single<const Real>(square_sgemm, bl_sgemm);
      take_single<Real>(in_c::square_sgemm, in_c::bl_sgemm);
    }
    if (kFloats == (in_c::gemmlab_takes_floats != nullptr))
      take_each<double>(in_c::square_dgemm, in_c::bl_dgemm, in_c::MY_MMult, in_c::MyGemm);
  }

  bool exists() const { return square_ || strided_; }
  const char* name() const { return name_; }
  Signature signature() const { return strided_ ? Signature::kStrided : Signature::kSquare; }

  void operator()(const Call& call, Index index) const {
    const auto start = [=](const Operand& x) { return static_cast<Real*>(x.data) + index * x.batch_stride; };
    if (!strided_) return square_(int(call.c.rows), start(call.a), start(call.b), start(call.c));
    strided_(int(call.c.rows), int(call.c.cols), int(call.a.cols), start(call.a),
             int(call.a.leading_dimension), start(call.b), int(call.b.leading_dimension), start(call.c),
             int(call.c.leading_dimension));
  }

 private:
  template <class In>
  void take_each(SquareGemm<In>* cs267, StridedGemm<In>* blislab, StridedGemm<In>* how_to,
                 StridedGemm<In>* laff) {
    take(strided_, blislab, "bl_dgemm");
    take(strided_, how_to, "MY_MMult");
    take(strided_, laff, "MyGemm");
    take(square_, cs267, "square_dgemm");
  }

  template <class In>
  void take_single(SquareGemm<In>* cs267, StridedGemm<In>* blislab) {
    take(strided_, blislab, "bl_sgemm");
    take(square_, cs267, "square_sgemm");
  }

  template <class Function, class Found>
  void take(Function*& function, Found* found, const char* name) {
    if (exists() || !found) return;
    function = reinterpret_cast<Function*>(found);
    name_ = name;
  }

  const char* name_ = "";
  SquareGemm<Real>* square_ = nullptr;
  StridedGemm<Real>* strided_ = nullptr;
};

}  // namespace lab
