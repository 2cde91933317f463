// Preloaded, it gives pipes the size that they have with 64 KiB pages, and lets them fill up.

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" int pipe2(int ends[2], int flags) {
  const auto result = static_cast<int>(syscall(SYS_pipe2, ends, flags));
  if (result == 0) fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);
  return result;
}

extern "C" int poll(pollfd* watched, nfds_t count, int timeout) {
  usleep(100'000);
  const timespec limit{timeout / 1000, timeout % 1000 * 1'000'000L};
  return ppoll(watched, count, &limit, nullptr);
}
