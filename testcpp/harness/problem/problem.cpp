#include "problem.h"

#include "testcpp/plugin/text.h"

namespace lab {
namespace {

std::string operand_text(const char* name, char trans) {
  return trans == 'n' ? "" : format(", %s %stransposed", name, trans == 'c' ? "conjugate-" : "");
}

}  // namespace

std::string number_text(Complex z, int digits) {
  return format("%.*g", digits, z.real()) + (z.imag() == 0 ? "" : format("%+.*gi", digits, z.imag()));
}

double Problem::flops() const {
  const double per_step = format_of(precision).parts == 1 ? 2 : 8;
  return per_step * double(m) * double(n) * double(k) * double(batch);
}

double Problem::least_bytes() const {
  const double elements = double(m + n) * double(k) + double(m) * double(n) * (beta == 0.0 ? 1 : 2);
  return elements * double(batch) * double(format_of(precision).bytes());
}

std::string Problem::shape_text() const {
  using std::to_string;
  return to_string(m) + " x " + to_string(n) + " x " + to_string(k) +
         (batch == 1 ? "" : ", batch of " + to_string(batch)) + (row_major ? ", row-major" : "") +
         operand_text("A", transa) + operand_text("B", transb);
}

std::string Problem::full_text() const {
  std::string text =
      "m x n x k = " + shape_text() + ", alpha = " + number_text(alpha) + ", beta = " + number_text(beta);
  if (beta == 0.0) text += " (C starts as NaN)";
  if (padding > 0)
    text += format(", lda, ldb and ldc padded by %td, %td and %td", padding, 2 * padding, 3 * padding);
  for (int which = 0; which < 3; ++which) {
    if (steps[which] != 1) text += format(", the smaller stride of %c is %td", "ABC"[which], steps[which]);
    if (backward[which]) text += format(", negative strides along %c", "mnk"[which]);
  }
  if (values == Values::kSparse) text += ", many zeros";
  if (edit != Edit::kNone) text += format(", one entry of %c changed", edit == Edit::kInA ? 'A' : 'B');
  if (placement == Placement::kMisaligned) text += ", unaligned";
  if (exact()) text += ", integers that need no rounding";
  if (values == Values::kBadlyScaled) text += ", badly scaled rows";
  if (threads > 1) text += format(", up to %d threads", threads);
  return text;
}

Problem Fixed::applied_to(Problem problem) const {
  problem.precision = precision;
  problem.row_major = row_major.value_or(problem.row_major);
  problem.transa = transa.value_or(problem.transa);
  problem.transb = transb.value_or(problem.transb);
  problem.threads = threads.value_or(problem.threads);
  if (format_of(precision).parts == 1) {
    problem.alpha.imag(0);
    problem.beta.imag(0);
  }
  if (!is_wide(precision)) {  // the kernel's scalars are floats
    problem.alpha = std::complex<float>(problem.alpha);
    problem.beta = std::complex<float>(problem.beta);
  }
  return problem;
}

}  // namespace lab
