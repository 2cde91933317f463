#include "render/formats.h"

#include "base/find.h"
#include "render/condor/discovery.h"
#include "render/labels.h"
#include "render/metrics.h"
#include "render/slurm/files.h"
#include "render/yaml.h"

namespace gpuinv {
namespace {

Rendered with_readings(std::string text, const Document& document) {
  return {.text = std::move(text), .essence = document.inventory.fingerprint};
}

constexpr Format kFormats[] = {
    {"json", [](const Document& document,
                const Config&) { return with_readings(print_json(*document.json), document); }},
    {"yaml", [](const Document& document,
                const Config&) { return with_readings(print_yaml(*document.json), document); }},
    {"slurm-gres",
     [](const Document& document, const Config& config) {
       return slurm_gres_conf(describe_slurm_node(document.inventory, config.slurm));
     },
     true},
    {"slurm-node",
     [](const Document& document, const Config& config) {
       return slurm_node_line(describe_slurm_node(document.inventory, config.slurm));
     },
     true},
    {"condor", render_condor, true},
    // Not held back by a blind scan: its health label has to say so.
    {"labels", render_labels},
    {"metrics",
     [](const Document& document, const Config&) {
       return with_readings(print_metrics(document.inventory), document);
     }},
};

}  // namespace

std::span<const Format> formats() { return kFormats; }

const Format* find_format(std::string_view name) { return find_by(kFormats, &Format::name, name); }

}  // namespace gpuinv
