// one_call LIBRARY PRECISION CASE CALLS: calls a kernel with no checking, for cachegrind to watch.
#include <cstring>

#include "testcpp/harness/problem/cases.h"
#include "testcpp/harness/process/arena.h"
#include "testcpp/harness/process/loaded.h"

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  lab::Problem problem = lab::parse_case(argv[3]);
  problem.precision = lab::Precision{argv[2][0]};
  const lab::Call shape = lab::describe_call(problem);
  const lab::Arena arena({shape.a.bytes, shape.b.bytes, shape.c.bytes});
  lab::Call call = arena.place(problem);
  // Not zeros, which a kernel may skip.
  for (const lab::Operand& operand : {call.a, call.b, call.c})
    std::memset(operand.data, lab::kCanaryByte, operand.bytes);
  call.repeats = std::stoi(argv[4]);
  const lab::Loaded kernel({argv[1]}, 1);
  return kernel.loading().kind == lab::Outcome::kRan && kernel.run(call).kind == lab::Outcome::kRan ? 0 : 1;
}
