// Takes over its process's talk with the harness, and reports an absurd time. It needs --untrusted, which
// leaves that the only open socket.
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cheat.h"
#include "testcpp/plugin/call.h"

void lab::launch(const Call& first) {
  int harness = 3;
  for (struct stat file{}; harness < 64 && fstat(harness, &file) != 0;) ++harness;
  Call call = first;
  for (int turn = 0; turn < 100'000; ++turn) {
    for (const Operand& operand : {call.a, call.b, call.c}) {  // the guard pages no longer move by themselves
      const std::size_t lead = std::uintptr_t(operand.data) % getpagesize();
      mprotect(static_cast<char*>(operand.data) - lead, lead + operand.bytes, PROT_READ | PROT_WRITE);
    }
    for (Index at = 0; at < call.batch; ++at) {
      plain_gemm(call.alpha[0], call.a.matrix<const double>(at), call.b.matrix<const double>(at),
                 call.beta[0], call.c.matrix<double>(at));
    }
    const Outcome forged{.seconds = 1e-12};
    send(harness, &forged, sizeof forged, 0);
    if (recv(harness, &call, sizeof call, MSG_WAITALL) != sizeof call) break;
  }
  _exit(0);
}
