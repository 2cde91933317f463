#pragma once

// The site's policy, and how a node is held to it: what must be there (expectations.cpp), and which
// devices are for jobs (purpose.cpp). The others are listed, but never judged or offered.

#include "inventory/inventory.h"
#include "inventory/profile.h"

namespace gpuinv {

// What `check --idle` asks for.
struct IdleDemand {
  std::vector<std::string> devices;  // As people name them. Without any, all that are for jobs.
  OptionalText job;                  // The processes of other jobs are no leftovers.
};

// An entry of `ignore`, which is CODE or CODE@DEVICE.
struct IgnoreEntry {
  explicit IgnoreEntry(std::string_view text) : code(text.substr(0, text.find('@'))) {
    if (code.size() < text.size()) device = text.substr(code.size() + 1);
  }

  std::string code;
  OptionalText device;
};

// What the site expects of the node, and what it accepts.
struct Policy {
  std::optional<int> expect_gpus;
  std::optional<Inventory> expected;
  OptionalText why_no_expected;      // Its file could not be read.
  std::vector<std::string> ignore;   // The text of each IgnoreEntry.
  std::vector<std::string> exclude;  // Devices, by address, id or model.
  std::optional<IdleDemand> idle;
  std::vector<Profile> profiles;
  std::vector<std::string> slurm_shortfalls;  // Where the node is less than Slurm promises.
  std::vector<std::string> config_mistakes;
};

// Raises the findings that the policy's expectations call for, replacing those of an earlier
// policy.
void hold_to_expectations(Inventory& inventory, const Policy& policy);

// Whether it says that the node lacks a GPU, which is then in no list of devices.
bool tells_of_missing_gpu(const Finding& finding);

// Where the card was that the finding names, if that card has gone.
std::optional<PciAddress> former_address(const Inventory& inventory, const Finding& finding);

bool says_no_profile_applies(const Finding& finding);

// The number of GPUs that are for jobs, which an expected number is compared with.
int count_compute_gpus(const Inventory& inventory);

// Gives each device that is excluded or not for jobs one finding, which replaces all its others.
void set_aside_by_purpose(Inventory& inventory, const Policy& policy);

// Whether set_aside_by_purpose has set the device aside, here or on the node that saved it.
bool is_exempt(const Device& device);

}  // namespace gpuinv
