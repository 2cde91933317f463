#include "collector/http/body.h"

#include <cstdlib>
#include <cstring>

#include "collector/http/message.h"

namespace gpuinv::collector {

void Body::append(std::string_view bytes) {
  size_ += std::ssize(bytes);
  if (size_ > kMaxJsonBytes) throw body_too_large();
  if (!file_ && space_.free_memory >= std::ssize(bytes)) {
    space_.free_memory -= std::ssize(bytes);
    memory_ += bytes;
    return;
  }
  if (!file_) {
    std::string name = space_.folder / ".gpuinv-body-XXXXXX";
    file_ = Descriptor(mkstemp(name.data()));
    if (file_) unlink(name.c_str());
  }
  if (!file_ || !write_all(file_.get(), release()) || !write_all(file_.get(), bytes)) {
    throw Refusal(503, "cannot keep the body on disk: {}", std::strerror(errno));
  }
}

std::string Body::take() {
  if (!file_) return release();
  const Descriptor file = std::move(file_);
  std::string bytes(size_, '\0');
  if (pread(file.get(), bytes.data(), bytes.size(), 0) != size_) {
    throw Error("cannot read a body back from disk: {}", std::strerror(errno));
  }
  return bytes;
}

std::string Body::release() {
  space_.free_memory += std::ssize(memory_);
  return std::exchange(memory_, {});
}

}  // namespace gpuinv::collector
