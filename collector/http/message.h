#pragma once

// Requests and responses as the routes see them, without anything of the HTTP library.

#include <atomic>
#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/json.h"
#include "collector/model/refusal.h"

namespace gpuinv::collector {

struct Request {
  std::string method;
  std::string client;             // Its IP address.
  std::vector<std::string> path;  // The decoded pieces between slashes.
  std::multimap<std::string, std::string> query;
  std::map<std::string, std::string> headers;  // Names in lower case.
  std::vector<std::string> certified_names;  // The names in the client's certificate, if verified.

  std::string header(const std::string& name) const;  // Empty if missing.
};

// Bodies wait in memory while there is room, and then in nameless files. A whole fleet can send at
// once, and its bodies would take gigabytes.
struct BodySpace {
  Path folder;
  std::atomic<Bytes> free_memory = 8 * kMiB;
};

// A request's body, from its first byte until it is parsed.
class Body {
 public:
  explicit Body(BodySpace& space) : space_(space) {}
  Body(const Body&) = delete;
  ~Body() { release(); }

  // Throws Refusal past the size limit, or where the disk is full.
  void append(std::string_view bytes);

  // Gives the whole body, and leaves this empty.
  std::string take();

 private:
  std::string release();

  BodySpace& space_;
  std::string memory_;
  Descriptor file_;
  Bytes size_ = 0;
};

struct Response;

// Answers a request. Call it once, from any thread.
using Reply = std::function<void(Response)>;

struct Response {
  int status = 200;
  std::string content_type;
  std::string body;
  std::map<std::string, std::string> headers;
  // For a long body. It is called as the client reads, and must hand real work to another thread.
  // It replies with the next piece as a body, with an empty one at the end, or with an error.
  std::function<void(const Reply&)> more;
};

Response json_response(const Json& value, int status = 200);

// {"error": CAUSE}. A Refusal keeps its status, a failing database is 503, and any other exception
// is logged as a fault.
Response error_response(const std::exception_ptr& error);

}  // namespace gpuinv::collector
