#pragma once

#include "inventory/field.h"
#include "scan/source.h"

namespace gpuinv {

// Replaces what the fields' rules call secret, and every UUID, each by the same stand-in wherever
// it occurs. Stand-ins are counted, not hashed, so nothing leads back to the real ones.
Capture anonymize(Capture capture, Sources sources);

// Is shown every field twice: free text must wait until all that it may quote is known.
class Anonymizer {
 public:
  void operator()(std::string& text, const Rule& rule);
  void operator()(std::uint64_t& number, const Rule& rule);
  void operator()(auto&, const Rule&) {}

  void turn_to_prose() { at_prose_ = true; }

 private:
  std::uint64_t stand_in(const std::string& real);
  std::uint64_t hide_chip(std::uint64_t id);
  void hide(std::string& text, const std::string& replacement);
  void replace_uuids(std::string& text);
  void replace_quotes(std::string& text) const;

  bool at_prose_ = false;
  std::map<std::string, std::uint64_t> numbers_;
  // In lower case. Of two that start alike, the longer comes first.
  std::map<std::string, std::string, std::greater<>> secrets_;
};

}  // namespace gpuinv
