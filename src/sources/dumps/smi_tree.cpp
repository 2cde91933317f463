#include "base/error.h"
#include "base/find.h"
#include "scan/vendor_values.h"
#include "sources/dumps/smi.h"
#include "sources/kernel_log/reading.h"

namespace gpuinv {
namespace {

std::string as_smi_name(std::string_view words) {
  std::string name = to_lower(trim(words));
  std::ranges::replace(name, ' ', '_');
  return name;
}

// Each GPU is parsed by itself, because nvidia-smi does not escape the names of processes. pugixml
// keeps what it has read up to a fault, and resolves no entities from outside.
void parse_smi_xml(std::string_view text, pugi::xml_node top) {
  text = text.substr(0, text.rfind('>') + 1);  // A value that was cut is no value.
  while (take_until(text, "<nvidia_smi_log>")) {
    for (std::string_view log = text.substr(0, text.find("<nvidia_smi_log>")); !log.empty();) {
      const std::string_view part = log.substr(0, log.find("<gpu id=", 1));
      top.append_buffer(part.data(), part.size(), pugi::parse_default | pugi::parse_trim_pcdata,
                        pugi::encoding_utf8);
      log.remove_prefix(part.size());
    }
  }
}

void parse_smi_text(std::string_view text, pugi::xml_node top) {
  // No dump ends with one of these, so a file that does was cut in the middle of its value.
  constexpr std::string_view kNeverLast[] = {
      "product_name",           "serial_number",     "gpu_uuid",
      "vbios_version",          "board_part_number", "gpu_recovery_action",
      "incorrect_configuration"};
  const bool ends_in_a_line = !text.ends_with('\n');
  std::vector<std::pair<std::size_t, pugi::xml_node>> open;  // With their indentation.
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    std::string_view value = trim(line);
    if (value.empty()) continue;
    const auto indentation = static_cast<std::size_t>(value.data() - line.data());
    if (value.starts_with("GPU ") && parse_pci_address(value.substr(4))) {
      open = {{indentation, top.append_child("gpu")}};
      open.back().second.append_attribute("id") = std::string(value.substr(4)).c_str();
      continue;
    }
    const auto key = take_until(value, ":");
    const std::string name = as_smi_name(key.value_or(value));
    if (name == "product_name" && open.size() == 1 && indentation <= open.back().first)
      throw Error("its lines have lost their indentation; take the file as nvidia-smi wrote it");
    if (text.empty() && ends_in_a_line && contains(kNeverLast, name)) break;
    // A line of standard error can land among a GPU's, so only the next dump ends those.
    if (name == "attached_gpus") open.clear();
    const bool is_a_gpus = !open.empty() && indentation > open.front().first;
    while (is_a_gpus && open.back().first >= indentation) open.pop_back();
    pugi::xml_node node = (is_a_gpus ? open.back().second : top).append_child(name.c_str());
    if (key) node.text() = std::string(trim(value)).c_str();
    if (is_a_gpus) open.emplace_back(indentation, node);
  }
}

}  // namespace

pugi::xml_document parse_smi(std::string_view text) {
  pugi::xml_document tree;
  const bool is_xml = text.find("<nvidia_smi_log>") != std::string_view::npos;
  (is_xml ? parse_smi_xml : parse_smi_text)(text, tree.root());
  return tree;
}

SmiEntry SmiEntry::operator[](std::string_view names) const {
  const std::vector<std::string> patterns = split(names, "|");
  SmiEntry found;
  for (const pugi::xml_node& node : nodes) {
    for (const pugi::xml_node& child : node) {
      const std::string_view name = child.name();
      const auto matches = [&](std::string_view pattern) {
        return take(pattern, "*") ? name.ends_with(pattern) : name == pattern;
      };
      if (std::ranges::any_of(patterns, matches)) found.nodes.push_back(child);
    }
  }
  return found;
}

SmiEntry SmiEntry::operator+(const SmiEntry& other) const {
  SmiEntry both = *this;
  both.nodes.insert(both.nodes.end(), other.nodes.begin(), other.nodes.end());
  return both;
}

std::string_view SmiEntry::printed() const { return is_there() ? nodes.back().child_value() : ""; }

OptionalText SmiEntry::text() const {
  constexpr std::string_view kNoValues[] = {"N/A",
                                            "Unknown",
                                            "Unknown Error",
                                            "Not Supported",
                                            "Not Found",
                                            "Function Not Found",
                                            "Insufficient Permissions",
                                            "GPU is lost",
                                            "GPU requires reset",
                                            "Requested functionality has been deprecated"};
  // Brackets hold an error in place of the value or, from driver 610 on, a note after it.
  const std::string_view value = trim(printed().substr(0, printed().find('[')));
  return contains(kNoValues, value) ? std::nullopt : readable_text(value.substr(0, 255));
}

OptionalText SmiEntry::word() const {
  const OptionalText value = text();
  return value ? OptionalText(as_smi_name(*value)) : std::nullopt;
}

std::optional<bool> SmiEntry::flag() const {
  const OptionalText value = word();
  if (value == "yes" || value == "enabled" || value == "true" || value == "active") return true;
  if (value == "no" || value == "disabled" || value == "false" || value == "not_active")
    return false;
  return std::nullopt;
}

std::optional<double> SmiEntry::number(std::string_view unit) const {
  constexpr double kBeyondAnyReading = 1e12;
  const std::string_view value = printed();
  double number = -1;
  const char* end = std::from_chars(value.data(), value.data() + value.size(), number).ptr;
  const bool is_sound = number >= 0 && number < kBeyondAnyReading;
  return is_sound && trim(value.substr(end - value.data())) == unit ? std::optional(number)
                                                                    : std::nullopt;
}

std::optional<int> SmiEntry::count(std::string_view unit) const {
  return not_negative<int>(std::optional<std::int64_t>(number(unit)));
}

}  // namespace gpuinv
