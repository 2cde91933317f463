#pragma once

// Kubernetes labels, as a file for Node Feature Discovery.

#include "render/formats.h"

namespace gpuinv {

// With our labels or GPU Feature Discovery's, as the configuration says.
Rendered render_labels(const Document& document, const Config& config);

// The nvidia.com labels of NVIDIA's GPU Feature Discovery. Throws Error where NVML did not answer.
Rendered render_gfd(const Inventory& inventory, MigStrategy strategy);

// Names without their namespace, and values. Both may still hold any text.
using LabelSet = std::map<std::string, std::string>;

// A legal name or value for a Kubernetes label: spaces become '-' and other illegal characters go,
// as in GPU Feature Discovery. What is too long loses its middle to a hash, and so stays distinct.
std::string legal_label(std::string_view text);

// One "NAMESPACE/name=value" a line.
std::string print_label_set(std::string_view name_space, const LabelSet& labels);

}  // namespace gpuinv
