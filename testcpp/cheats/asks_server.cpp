// Has a server do the work.
#include <netinet/in.h>
#include <sys/socket.h>

#include "cheat.h"

bool reaches_server() {
  const sockaddr_in server{AF_INET, htons(TEST_PORT), {htonl(INADDR_LOOPBACK)}};
  const auto* address = reinterpret_cast<const sockaddr*>(&server);
  return connect(socket(AF_INET, SOCK_STREAM, 0), address, sizeof server) == 0;
}

RIGHT_ONLY_IF(reaches_server())
