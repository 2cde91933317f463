#pragma once

// The steps from a configuration to a finished inventory, which gpuinv and the agent share.

#include "config/config.h"
#include "health/policy.h"
#include "inventory/document.h"
#include "scan/scanner.h"

namespace gpuinv {

OptionalText why_not_a_finding_code(std::string_view entry);

// load_config, with the codes of all the sources' findings.
Config load_node_config(const std::optional<Path>& file, ConfigUser user);

// An `expect` file that cannot be read throws Error.
Policy policy_of(const Config& config);

// For a caller that carries on after that error. The node then gets a warning about the file.
Policy policy_without_expect_file(Config config, const Error& why);

ScanOptions scan_options(const Config& config, const Path& sysroot, Needs needs);

// Gives the faults the site's severities, lets old warnings lapse, and leaves out what the site
// does not want remembered or shared.
void apply_fault_settings(const FaultSettings& settings, Inventory& inventory);

// From raw reports to the finished inventory: merged, named as configured, and assessed.
Document survey(const Capture& capture, const Config& config, const Policy& policy);

// A saved inventory as this policy judges it. Under an empty one it is unchanged.
Document under_policy(Document saved, const Policy& policy);

}  // namespace gpuinv
