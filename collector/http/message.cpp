#include "collector/http/message.h"

#include <spdlog/spdlog.h>

#include <cstdlib>
#include <cstring>
#include <nlohmann/json.hpp>

#include "collector/store/database.h"

namespace gpuinv::collector {

std::string Request::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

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

Response json_response(const Json& value, int status) {
  return {status, "application/json", compact_json(value) + '\n'};
}

Response error_response(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const BadParameter& refusal) {
    return json_response({{"error", refusal.what()}, {"parameter", refusal.name()}}, 400);
  } catch (const Refusal& refusal) {
    Response response = json_response({{"error", refusal.what()}}, refusal.status());
    if (refusal.status() == 401) response.headers["WWW-Authenticate"] = "Bearer";
    return response;
  } catch (const DatabaseError& fault) {
    return json_response({{"error", fmt::format("the database failed: {}", fault.what())}}, 503);
  } catch (const std::exception& fault) {
    spdlog::error(fault.what());
    return json_response({{"error", fault.what()}}, 500);
  }
}

}  // namespace gpuinv::collector
