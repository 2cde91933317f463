#pragma once

// Reads what nvidia-smi has printed into the report that the NVML probe would have made.

#include <pugixml.hpp>

#include "inventory/device.h"
#include "sources/nvidia/reports.h"

namespace gpuinv {

// One kind of tree for the text and the XML of `nvidia-smi -q`. The text's names are put in the
// XML's style: "Serial Number" becomes serial_number. Each GPU is a `gpu` at the top, with its
// address as `id`. What comes before, between or after dumps is ignored.
pugi::xml_document parse_smi(std::string_view text);

// The entries of one name, the newest last: a file may hold several dumps of a node.
struct SmiEntry {
  std::vector<pugi::xml_node> nodes;

  // `names` are those of the text and the XML, with "|" between. A leading "*" is any start.
  SmiEntry operator[](std::string_view names) const;
  SmiEntry operator+(const SmiEntry& other) const;

  bool is_there() const { return !nodes.empty(); }

  // The newest value, as it stands.
  std::string_view printed() const;

  // The rest give nothing for "N/A" and the like.
  OptionalText text() const;
  OptionalText word() const;  // "Not Started" is not_started.
  std::optional<bool> flag() const;

  // The unit must follow, which also shows that the number was not cut.
  std::optional<double> number(std::string_view unit = "") const;
  std::optional<int> count(std::string_view unit = "") const;
};

struct SmiOutput {
  Probe probe{kNvmlProbe};  // It has a detail unless the report has all the driver's GPUs.
  NvmlReport report;
  bool found_no_gpu = false;
  OptionalText timestamp;
  std::vector<std::string> unseen;  // What a verdict would rest on, and the text leaves out.
};

// The text may hold `-q`, `-q -x`, `nvlink` and errors. Nothing if it has none of them.
std::optional<SmiOutput> read_smi(std::string_view text);

// The rules compare each GPU with every other, so there is a limit. Throws Error.
void refuse_too_many_gpus(std::size_t count);

// The table of nvidia-smi's names for our fields.
NvmlGpu read_smi_gpu(const SmiEntry& gpu);

// The parts of a GPU's health that the entry lacks, as one made with `-d` does.
std::vector<std::string> parts_missing_from(const SmiEntry& gpu);

}  // namespace gpuinv
