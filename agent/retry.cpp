#include "agent/retry.h"

#include <array>

#include "base/find.h"

namespace gpuinv {

Outcome judge(const Reply& reply) {
  const int status = reply.status;
  if (status == 0) return reply.setup_fault ? Outcome::retry_slowly : Outcome::retry;
  if (status / 100 == 2) return Outcome::delivered;
  if (reply.only_this_report || contains(std::array{400, 413, 415, 422}, status))
    return Outcome::refused;
  if (status == 408 || status == 429 || (status / 100 == 5 && status != 501)) return Outcome::retry;
  return Outcome::retry_slowly;
}

Duration backoff(const Reply& reply, int failures, Duration longest, std::minstd_rand& random) {
  constexpr int kSlowStart = 6;  // 64 s.
  const bool slowly = judge(reply) == Outcome::retry_slowly;
  const int doublings = std::clamp(failures - 1, slowly ? kSlowStart : 0, 30);
  const auto span = std::min(longest.count(), Duration::rep{1000} << doublings);
  return reply.retry_after + Duration(std::uniform_int_distribution<Duration::rep>(
                                 slowly ? span / 2 : 0, span)(random));
}

}  // namespace gpuinv
