#include "render/formats.h"

#include "base/find.h"
#include "render/slurm/files.h"
#include "render/yaml.h"

namespace gpuinv {
namespace {

constexpr Format kFormats[] = {
    {"json", kAllSources,
     [](const Document& document, const Config&) { return Rendered{print_json(*document.json)}; }},
    {"yaml", kAllSources,
     [](const Document& document, const Config&) { return Rendered{print_yaml(*document.json)}; }},
    {"slurm-gres", kWithoutComputeApis,
     [](const Document& document, const Config& config) {
       return slurm_gres_conf(describe_slurm_node(document.inventory, config.slurm));
     },
     true},
    {"slurm-node", kWithoutComputeApis,
     [](const Document& document, const Config& config) {
       return slurm_node_line(describe_slurm_node(document.inventory, config.slurm));
     },
     true},
};

}  // namespace

std::span<const Format> formats() { return kFormats; }

const Format* find_format(std::string_view name) { return find_by(kFormats, &Format::name, name); }

}  // namespace gpuinv
