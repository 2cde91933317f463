#pragma once

// Listening sockets, for the collector and the agent's metrics.

#include <sys/socket.h>

#include <string>

#include "base/files.h"

namespace gpuinv {

struct ListenAddress {
  sockaddr_storage address{};
  socklen_t size = sizeof(address);
};

// "HOST:PORT" or "[IPV6]:PORT"; no host means all of IPv4. Throws Error.
ListenAddress resolve_listen_address(const std::string& text);
bool is_loopback(const ListenAddress& own);
std::string to_string(const ListenAddress& own);
std::string host_of(const sockaddr* address);

// Also fills in the port, where it was 0. Throws Error.
Descriptor listen_on(ListenAddress& own);

}  // namespace gpuinv
