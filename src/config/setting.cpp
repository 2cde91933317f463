#include "config/setting.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <sstream>
#include <utility>

#include "base/text.h"

namespace gpuinv {

namespace {

// The parser stumbles over these without naming them, and an editor does not show them.
std::string invisible_cause(const std::string& text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (has("\n\t")) return "; indent with spaces, not tabs";
  return has("\u00a0") ? "; the file has no-break spaces, as from a web page" : "";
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

std::vector<YAML::Node> load_documents(std::string text) {
  // YAML lets a line end in CR alone, but yaml-cpp would take all after a comment for that comment.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  for (StallGuard guard; parser.HandleNextDocument(guard);) {
  }
  return YAML::LoadAll(text);
}

std::shared_ptr<const YAML::Node> shared(const YAML::Node& node) {
  return std::make_shared<const YAML::Node>(node);
}

}  // namespace

ConfigError::ConfigError(std::vector<ConfigFault> all)
    : Error("{}", join(as_texts(all, &ConfigFault::message), "; ")), faults(std::move(all)) {}

std::vector<std::string> lines_of(const std::exception& error) {
  const auto* several = dynamic_cast<const ConfigError*>(&error);
  if (several == nullptr) return {error.what()};
  return as_texts(several->faults, &ConfigFault::message);
}

void ConfigFaults::attempt(const std::function<void()>& step) {
  constexpr std::size_t kMostFaults = 100;
  try {
    if (list.size() < kMostFaults) step();
  } catch (const ConfigError& error) {
    list.insert(list.end(), error.faults.begin(), error.faults.end());
  } catch (const Error& error) {
    list.push_back({"", error.what()});
  }
}

void ConfigFaults::throw_if_any() const {
  if (!list.empty()) throw ConfigError(list);
}

void Setting::load(const Path& file) {
  const std::string text = read_file(file, kMiB);
  try {
    std::vector<YAML::Node> documents = load_documents(text);
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    if (documents.size() > 1) {
      throw YAML::Exception(documents[1].Mark(), "a second document starts here; keep to one");
    }
    if (!documents.empty()) layers_.push_back({shared(documents.front()), file, 1});
  } catch (const YAML::Exception& error) {
    throw Error("{}:{}: not valid YAML: {}", input_name(file), error.mark.line + 1,
                one_line(error.msg) + invisible_cause(text));
  }
}

Setting Setting::only(const Layer& layer) const {
  Setting setting = *this;
  setting.layers_ = {layer};
  return setting;
}

std::string Setting::place() const {
  const Layer& last = layers_.back();
  return fmt::format("{}:{}: {}", input_name(last.file), last.line,
                     key_.empty() ? "" : one_line(key_) + ": ");
}

void Setting::refuse(std::string_view cause) const {
  leave_out();
  const ConfigFault fault{top_key_, place().append(cause), own_key_};
  throw ConfigError({fault});
}

std::string Setting::text() const {
  if (node().IsNull()) refuse("has no value");
  if (!node().IsScalar()) refuse("must be a single value, not a list or mapping");
  if (valid_utf8(node().Scalar()) != node().Scalar()) refuse("is not UTF-8; save the file as that");
  return node().Scalar();
}

bool Setting::boolean() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(node(), value)) refuse("must be true or false");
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
  const Duration value = parsed(parse_duration);
  if (value < least) refuse(fmt::format("must be at least {}", format_duration(least)));
  return value;
}

Bytes Setting::size() const { return parsed(parse_size); }

Path Setting::path() const {
  if (text().empty()) refuse("is empty");
  return std::filesystem::absolute(layers_.back().file.parent_path() / text());
}

std::string Setting::dump() const {
  std::string text;
  for (const Layer& layer : layers_) text += YAML::Dump(*layer.node) + '\n';
  return text;
}

bool Setting::is_list() const { return node().IsSequence(); }

std::vector<std::string> Setting::texts() const {
  std::vector<std::string> items;
  for_each_item([&](const Setting& item) { items.push_back(item.text()); });
  return items;
}

std::map<std::string, std::string, std::less<>> Setting::text_map() const {
  std::map<std::string, std::string, std::less<>> items;
  for_each([&](const std::string& key, const Setting& value) { items[key] = value.text(); });
  return items;
}

void Setting::for_each_item(const Reader& visit) const {
  ConfigFaults faults;
  for (const Layer& layer : layers_) {
    if (only(layer).was_refused()) continue;
    if (!layer.node->IsNull() && !layer.node->IsSequence()) {
      faults.attempt([&] { only(layer).refuse("must be a list, such as [a, b]"); });
      continue;
    }
    int position = 0;
    for (const YAML::Node& node : *layer.node) {
      Setting item = only({shared(node), layer.file, node.Mark().line + 1});
      item.key_ += fmt::format("[{}]", position++);
      if (!item.was_refused()) faults.attempt([&] { visit(item); });
    }
  }
  faults.throw_if_any();
}

void Setting::for_each(const std::function<void(const std::string&, const Setting&)>& visit) const {
  ConfigFaults faults;
  std::vector<std::string> keys;
  std::map<std::string, Setting> values;
  const auto add = [&](const Layer& name, const Layer& layer) {
    const std::string key = only(name).text();
    Setting member = only(layer);
    member.key_ = key_.empty() ? key : key_ + "." + key;
    member.top_key_ = key_.empty() ? key : top_key_;
    member.own_key_ = key;
    if (member.was_refused()) return;
    const auto [value, is_new] = values.try_emplace(key, member);
    if (is_new) return keys.push_back(key);
    if (value->second.layers_.back().file == layer.file) member.refuse("is set twice");
    value->second.layers_.push_back(layer);
  };
  for (const Layer& layer : layers_) {
    if (only(layer).was_refused()) continue;
    if (!layer.node->IsNull() && !layer.node->IsMap()) {
      faults.attempt([&] { only(layer).refuse("must be a mapping of the form 'key: value'"); });
      continue;
    }
    for (const auto& member : *layer.node) {
      const int line = member.first.Mark().line + 1;
      faults.attempt([&] {
        add({shared(member.first), layer.file, line}, {shared(member.second), layer.file, line});
      });
    }
  }
  for (const std::string& key : keys) faults.attempt([&] { visit(key, values.at(key)); });
  faults.throw_if_any();
}

void Setting::read(const std::map<std::string_view, Reader>& readers) const {
  for_each([&](const std::string& key, const Setting& value) {
    if (const auto reader = readers.find(key); reader != readers.end())
      return reader->second(value);
    const auto known = as_texts(readers, [](const auto& reader) { return reader.first; });
    const auto meant = closest_word(key, known);
    Setting slip = value;
    slip.own_key_ = meant.value_or("");
    if (!meant) slip.refuse("unknown key; the keys here are " + join(known, ", "));
    if (key_.empty()) slip.top_key_ = *meant;
    slip.refuse("unknown key" + did_you_mean(key, known));
  });
}

}  // namespace gpuinv
