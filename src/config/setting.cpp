#include "config/setting.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <set>
#include <sstream>
#include <utility>

#include "base/text.h"

namespace gpuinv {

Setting::Setting(const YAML::Node& node, Path file, int line, std::string key)
    : node_(std::make_shared<const YAML::Node>(node)),
      file_(std::move(file)),
      line_(line),
      key_(std::move(key)) {}

namespace {

// The parser stumbles over these without naming them, and an editor does not show them.
std::string invisible_cause(const std::string& text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (has("\n\t")) return "; indent with spaces, not tabs";
  if (has("\u00a0")) return "; the file has no-break spaces, as from a web page";
  return has("\r") && !has("\n") ? "; its lines end in CR alone" : "";
}

// On a comma where a document should start, yaml-cpp finds empty documents until memory runs out.
class StallGuard : public YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Name = const std::string&;

  void OnDocumentStart(Mark mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos)
      throw YAML::Exception(mark, "stray comma");
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Name, YAML::anchor_t, Name) override {}
  void OnSequenceStart(Mark, Name, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Name, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

  int last_start_ = -1;
};

std::vector<YAML::Node> load_documents(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  for (StallGuard guard; parser.HandleNextDocument(guard);) {
  }
  return YAML::LoadAll(text);
}

}  // namespace

Setting Setting::load(const Path& file) {
  const std::string text = read_file(file, kMiB);
  try {
    std::vector<YAML::Node> documents = load_documents(text);
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    if (documents.size() > 1) {
      throw YAML::Exception(documents[1].Mark(), "a second document starts here; keep to one");
    }
    return {documents.empty() ? YAML::Node() : documents.front(), file, 1, ""};
  } catch (const YAML::Exception& error) {
    throw Error("{}:{}: not valid YAML: {}", input_name(file), error.mark.line + 1,
                one_line(error.msg) + invisible_cause(text));
  }
}

void Setting::refuse(std::string_view cause) const {
  throw Error("{}:{}: {}{}", input_name(file_), line_, key_.empty() ? "" : one_line(key_) + ": ",
              cause);
}

std::string Setting::text() const {
  if (node_->IsNull()) refuse("has no value");
  if (!node_->IsScalar()) refuse("must be a single value, not a list or mapping");
  if (valid_utf8(node_->Scalar()) != node_->Scalar()) refuse("is not UTF-8; save the file as that");
  return node_->Scalar();
}

bool Setting::boolean() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(*node_, value)) refuse("must be true or false");
  return value;
}

int Setting::integer(int least, int most) const {
  const auto value = parse_number<int>(text());
  if (!value || *value < least || *value > most) {
    refuse(fmt::format("must be a whole number from {} to {}, not '{}'", least, most,
                       one_line(text())));
  }
  return *value;
}

Duration Setting::duration(Duration least) const {
  const std::string spelled = text();
  Duration value{};
  try {
    value = parse_duration(spelled);
  } catch (const Error& error) {
    refuse(error.what());
  }
  if (value < least) refuse(fmt::format("must be at least {}", format_duration(least)));
  return value;
}

Bytes Setting::size() const {
  const std::string spelled = text();
  try {
    return parse_size(spelled);
  } catch (const Error& error) {
    refuse(error.what());
  }
}

Path Setting::path() const {
  if (text().empty()) refuse("is empty");
  return std::filesystem::absolute(file_.parent_path() / text());
}

std::vector<Setting> Setting::list() const {
  if (!node_->IsNull() && !node_->IsSequence()) refuse("must be a list, such as [a, b]");
  std::vector<Setting> items;
  for (const YAML::Node& item : *node_) {
    items.push_back({item, file_, item.Mark().line + 1, fmt::format("{}[{}]", key_, items.size())});
  }
  return items;
}

std::vector<std::string> Setting::texts() const {
  std::vector<std::string> items;
  for (const Setting& item : list()) items.push_back(item.text());
  return items;
}

std::map<std::string, std::string, std::less<>> Setting::text_map() const {
  std::map<std::string, std::string, std::less<>> items;
  for_each([&](const std::string& key, const Setting& value) { items[key] = value.text(); });
  return items;
}

void Setting::for_each(const std::function<void(const std::string&, const Setting&)>& visit) const {
  if (!node_->IsNull() && !node_->IsMap()) refuse("must be a mapping of the form 'key: value'");
  std::set<std::string> seen;
  for (const auto& member : *node_) {
    const int line = member.first.Mark().line + 1;
    const std::string key = Setting(member.first, file_, line, key_).text();
    const Setting value(member.second, file_, line, key_.empty() ? key : key_ + "." + key);
    if (!seen.insert(key).second) value.refuse("is set twice");
    visit(key, value);
  }
}

void Setting::read(const std::map<std::string_view, Reader>& readers) const {
  for_each([&](const std::string& key, const Setting& value) {
    if (const auto reader = readers.find(key); reader != readers.end())
      return reader->second(value);
    std::vector<std::string> known;
    known.reserve(readers.size());
    for (const auto& reader : readers) known.emplace_back(reader.first);
    value.refuse("unknown key; the keys here are " + join(known, ", "));
  });
}

}  // namespace gpuinv
