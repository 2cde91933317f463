#pragma once

// What `gpuinv accept` makes of many nodes' inventories and test results, judged together.

#include "base/json.h"
#include "gpu_test/results.h"
#include "health/outliers.h"
#include "health/peers.h"
#include "health/verdict.h"
#include "inventory/profile.h"

namespace gpuinv {

struct Candidate {
  // Only the node, the findings, and each GPU's identity and last test, so that thousands fit.
  Inventory inventory;
  NodeTraits traits;
  int peer_number = 0;                              // By which the Peers know it.
  std::vector<std::string> gaps;                    // What is missing for a verdict.
  std::map<std::string, std::string> why_untested;  // By the GPU's id.
  std::map<std::string, std::size_t> units;         // How many each GPU has for jobs.

  const std::string& name() const { return inventory.node.hostname; }
  NodeStatus status() const;
  NodeStatus status_of(const Device& gpu) const;
};

// Holds its cards to being new, unless one of the profiles allows them some wear.
Candidate candidate_of(const Inventory& inventory, std::span<const Profile> profiles);

// What one file has brought: an inventory, a test's result, or the reason why it has neither.
struct Delivery {
  std::string file;
  std::optional<Candidate> candidate;
  std::optional<TestRun> run;
  std::string error;
};

struct AcceptanceTerms {
  std::vector<std::string> nodes;  // These must be there, and others serve only as peers.
  std::map<std::string, std::string> never_ran;  // Why not, by node.
  std::vector<std::string> ignore;               // As in a Policy.
};

struct Acceptance {
  NodeStatus status = NodeStatus::ok;
  std::string summary;
  std::vector<Candidate> nodes;
  Peers peers{{}};
};

Acceptance judge_deliveries(std::vector<Delivery> deliveries, const AcceptanceTerms& terms);

// Something that keeps nodes from passing, said once for all that have it.
struct Objection {
  NodeStatus status;
  std::string nodes;
  std::string text;
  OptionalText advice;
};

std::vector<Objection> objections_in(const Acceptance& acceptance);

std::string render_acceptance(const Acceptance& acceptance, bool colour);
Json encode_acceptance(const Acceptance& acceptance);

// One page of HTML that needs no other file and has no script.
std::string render_sign_off(const Acceptance& acceptance, Time now);

}  // namespace gpuinv
