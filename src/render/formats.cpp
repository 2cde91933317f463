#include "render/formats.h"

#include "base/find.h"
#include "render/condor/discovery.h"
#include "render/labels.h"
#include "render/metrics.h"
#include "render/slurm/files.h"
#include "render/yaml.h"

namespace gpuinv {
namespace {

constexpr Format kFormats[] = {
    {"json",
     [](const Document& document, const Config&) { return Rendered{print_json(*document.json)}; }},
    {"yaml",
     [](const Document& document, const Config&) { return Rendered{print_yaml(*document.json)}; }},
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
    {"metrics", [](const Document& document,
                   const Config&) { return Rendered{print_metrics(document.inventory)}; }},
};

}  // namespace

std::span<const Format> formats() { return kFormats; }

const Format* find_format(std::string_view name) { return find_by(kFormats, &Format::name, name); }

}  // namespace gpuinv
