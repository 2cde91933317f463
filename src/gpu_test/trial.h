#pragma once

// The child processes that run the tests: how `gpuinv test` starts them, and how they report back.

#include "gpu_test/results.h"
#include "scan/runner.h"

namespace gpuinv {

// What the parent asks of a child.
struct TrialOrder {
  std::string back_end;
  std::vector<std::string> addresses;  // One to test it, or several to copy between them.
  std::vector<PeerCopy> copies;
  std::optional<Bytes> most_memory;
  bool shares_host_memory = false;  // By the inventory, whatever its driver says.
  std::int64_t burn_in_ms = 0;
  OptionalText local_cpus;
  std::string turn_file;  // Whoever has it locked may copy to and from the host.
  std::string run_dir;
};

void fields(Is<TrialOrder> auto& order, auto&& field) {
  field("back_end", order.back_end);
  field("addresses", order.addresses);
  field("copies", order.copies);
  field("most_memory", order.most_memory);
  field("shares_host_memory", order.shares_host_memory);
  field("burn_in_ms", order.burn_in_ms);
  field("local_cpus", order.local_cpus);
  field("turn_file", order.turn_file);
  field("run_dir", order.run_dir);
}

// If this process was started by start_trial, runs the trial and never returns. Only `gpuinv` calls
// it, so no other program can make a context.
void run_if_trial(int argc, char** argv);

Child& start_trial(Runner& runner, const std::string& name, const TrialOrder& order);

// What it has said so far. If it has ended early, `stopped` says why.
Trial report_of(const Child& child);

}  // namespace gpuinv
