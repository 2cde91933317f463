#pragma once

#include <functional>

#include "agent/retry.h"
#include "base/json.h"
#include "net/client.h"

namespace gpuinv::kubernetes {

// A request that failed. The status is 0 where no answer came.
class ApiError : public Error {
 public:
  explicit ApiError(Reply answer) : Error("{}", answer.text), reply(std::move(answer)) {}

  Reply reply;
};

// The API server, as a pod finds it. The token and the CA are read anew for each request.
// Each request gives the object as it now is, or throws ApiError.
class Api {
 public:
  // Throws Error outside a pod. Requests end once `cancel` is readable.
  Api(const Path& service_account, int cancel);

  Json get(const std::string& path) const;

  // Visits the objects of a kind that have these labels, as of one moment. A large cluster's list
  // is too long for one answer.
  enum class Part { metadata, whole };
  void list(const std::string& path, std::string_view labels, Part part,
            const std::function<void(const Json&)>& visit) const;

  // Server-side apply: what gpuinv applied earlier and now omits goes, and all else stays.
  Json apply(const std::string& path, const Json& object) const;

  Json merge(const std::string& path, const Json& patch) const;

  int cancel_descriptor() const { return cancel_; }

 private:
  Json send(const std::string& path, HttpRequest request) const;

  Endpoint server_;
  int cancel_;
};

inline std::string path_of_node(const std::string& name) {
  return "/api/v1/nodes/" + percent_encoded(name);
}

inline constexpr std::string_view kFieldManager = "gpuinv";
inline constexpr std::string_view kOurNamespace = "gpuinv.feature.node.kubernetes.io/";

// How often a patch is made anew, when the Node has changed since it was read.
inline constexpr int kMostTries = 5;

}  // namespace gpuinv::kubernetes
