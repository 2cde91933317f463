#pragma once

// The nodes in the files and folders that the user names. A file may hold many, as pdsh's does.

#include <any>
#include <functional>

#include "inventory/document.h"
#include "sources/dumps/node_texts.h"

namespace gpuinv {

template <class Result>
struct Saved {
  Path file;
  std::string name;  // What to call it without a result: pdsh's name for it, or the file's.
  std::optional<Result> result;
  std::string error;  // Why there is none.
};

class SavedNodes {
 public:
  // Throws Error for a text that it cannot read. It is called on several threads at once.
  using Reader = std::function<Document(const NodeText& node, const Path& file)>;

  explicit SavedNodes(std::vector<Path> paths) : paths_(std::move(paths)) {}

  // Whether there are several files, a folder, or a file of several nodes.
  bool are_many() const;

  // Throws Error, also if there are many.
  Document only(const Reader& reader) const;

  // What `digest` makes of each node, in their order. It is called on several threads at once.
  template <class Digest>
  auto map(const Reader& reader, const Digest& digest) const {
    using Result = std::invoke_result_t<Digest, const Document&>;
    std::vector<Saved<Result>> all;
    for (auto& [file, name, result, error] : map_to_any(reader, digest)) {
      all.push_back({file, name, std::nullopt, error});
      if (result) all.back().result.emplace(std::any_cast<Result>(std::move(*result)));
    }
    return all;
  }

 private:
  using AnyDigest = std::function<std::any(const Document&)>;
  struct File;

  void digest_file(const Reader& reader, const AnyDigest& digest, std::size_t threads,
                   File& file) const;
  std::vector<Saved<std::any>> map_to_any(const Reader& reader, const AnyDigest& digest) const;

  std::vector<Path> paths_;
  // A single file is read to learn whether it holds many nodes, and a pipe can be read only once.
  mutable std::optional<Saved<std::vector<NodeText>>> single_;
};

// The name of a node whose text has none: "gpu001" for gpu001.xml.gz.
std::string node_name_of(const NodeText& node, const Path& file);

}  // namespace gpuinv
