// The socket between the harness and a kernel's process. A message is the bytes of a Call or an Outcome.
#pragma once

#include <sys/socket.h>

#include <cerrno>

namespace lab {

template <class Message>
bool send_message(int socket, const Message& message) {
  static_assert(sizeof message <= 8192, "A message is sent whole, and on macOS a socket holds no more.");
  return send(socket, &message, sizeof message, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof message;
}

template <class Message>
bool receive_message(int socket, Message& message, int flags) {
  ssize_t bytes = 0;
  while ((bytes = recv(socket, &message, sizeof message, flags)) < 0 && errno == EINTR) {
  }
  return bytes == sizeof message;
}

}  // namespace lab
