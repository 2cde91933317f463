#include "render/formats.h"

#include "base/find.h"
#include "render/yaml.h"

namespace gpuinv {
namespace {

constexpr Format kFormats[] = {
    {"json", kAllSources,
     [](const Document& document, const Config&) { return Rendered{print_json(*document.json)}; }},
    {"yaml", kAllSources,
     [](const Document& document, const Config&) { return Rendered{print_yaml(*document.json)}; }},
};

}  // namespace

std::span<const Format> formats() { return kFormats; }

const Format* find_format(std::string_view name) { return find_by(kFormats, &Format::name, name); }

}  // namespace gpuinv
