#include "cli/saved_nodes.h"

#include <atomic>
#include <set>
#include <thread>

#include "base/text.h"
#include "cli/session.h"

namespace gpuinv {
namespace {

constexpr std::size_t kMostThreads = 8;  // A login node has many cores, and many users.

// Calls `work` with each number below `count`, on all cores. It must not throw.
void in_parallel(std::size_t count, std::size_t most_threads,
                 const std::function<void(std::size_t)>& work) {
  static const std::size_t kCores = std::thread::hardware_concurrency();
  const std::size_t threads = std::min({kCores, most_threads, count});
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t at = next++; at < count; at = next++) work(at);
  };
  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back(take_turns);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // At the user's limit of processes, the threads that did start do all the work.
  }
  take_turns();
}

bool is_folder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

Path without_gz(const Path& file) {
  return file.extension() == ".gz" ? file.stem() : file.filename();
}

std::string kind_of_file(const Path& file) {
  return without_gz(to_lower(file.string())).extension();
}

Saved<std::vector<NodeText>> texts_of(const Path& file) try {
  return {.result = read_node_texts(file)};
} catch (const std::exception& error) {
  return {.error = error.what()};
}

Document read_node(const SavedNodes::Reader& reader, const NodeText& node, const Path& file) try {
  return reader(node, file);
} catch (const Error& error) {
  throw Error("{}: {}{}", input_name(file), node.name.empty() ? "" : node.name + ": ",
              error.what());
}

}  // namespace

struct SavedNodes::File {
  Path path;
  bool may_be_other = false;  // It was only found in a folder, and is not named as an inventory.
  bool was_read = false;      // Some node in it.
  std::vector<Saved<std::any>> nodes;
};

bool SavedNodes::are_many() const {
  if (paths_.size() != 1 || is_folder(paths_.front())) return !paths_.empty();
  if (!single_) single_ = texts_of(paths_.front());
  return single_->result && single_->result->size() > 1;
}

Document SavedNodes::only(const Reader& reader) const {
  if (are_many()) throw UsageError("this command reads one inventory, but --from names several");
  if (!single_->result) throw Error("{}", single_->error);
  return read_node(reader, single_->result->front(), paths_.front());
}

void SavedNodes::digest_file(const Reader& reader, const AnyDigest& digest, std::size_t threads,
                             File& file) const {
  const auto texts = single_ ? *std::exchange(single_, {}) : texts_of(file.path);
  const Saved<std::any> unread{file.path, file.path.filename(), std::nullopt, texts.error};
  file.nodes.assign(texts.result ? texts.result->size() : 1, unread);
  if (!texts.result) return;
  std::atomic<bool> was_read = false;
  in_parallel(file.nodes.size(), threads, [&](std::size_t at) {
    const NodeText& text = (*texts.result)[at];
    Saved<std::any>& node = file.nodes[at];
    if (!text.name.empty()) node.name = text.name;
    try {
      if (file.may_be_other && text.name.empty() && is_json_object(text.text))
        throw Error("{}: only NAME.json and NAME.json.gz are inventories", input_name(file.path));
      const Document document = read_node(reader, text, file.path);
      was_read = true;
      node.result.emplace(digest(document));
    } catch (const std::exception& error) {
      node.error = error.what();
    }
  });
  file.was_read = was_read;
}

std::vector<Saved<std::any>> SavedNodes::map_to_any(const Reader& reader,
                                                    const AnyDigest& digest) const {
  std::vector<File> files;
  for (const Path& given : paths_) {
    if (!is_folder(given)) files.push_back({given});
    for (const std::string& name : list_folder(given)) {
      const bool is_json = kind_of_file(name) == ".json";
      std::error_code ignored;
      if (name.starts_with('.') || name.ends_with('~') || name.ends_with(".bak") ||
          (!is_json && !std::filesystem::is_regular_file(given / name, ignored))) {
        complain("warning: passed over " + input_name(given / name));
      } else {
        files.push_back({given / name, !is_json});
      }
    }
  }
  // Where there are fewer files than threads, the nodes of each file get a share of the rest.
  in_parallel(files.size(), kMostThreads, [&](std::size_t at) {
    digest_file(reader, digest, kMostThreads / files.size(), files[at]);
  });
  // A file that is named like the dumps beside it is a node's too, such as one that did not answer.
  std::set<std::string> kinds;
  for (const File& file : files) {
    if (file.was_read) kinds.insert(kind_of_file(file.path));
  }
  std::vector<Saved<std::any>> all;
  for (File& file : files) {
    if (file.may_be_other && !kinds.contains(kind_of_file(file.path))) {
      complain("warning: passed over " + file.nodes.front().error);
    } else {
      std::ranges::move(file.nodes, std::back_inserter(all));
    }
  }
  if (all.empty())
    throw Error("{}: the folder holds no .json file and no dump", input_name(paths_.front()));
  return all;
}

std::string node_name_of(const NodeText& node, const Path& file) {
  if (!node.name.empty()) return node.name;
  const std::set<std::string> endings{".txt", ".xml", ".log", ".out", ".smi", ".dump"};
  if (file == "-") return "stdin";
  return endings.contains(kind_of_file(file)) ? without_gz(file).stem() : without_gz(file);
}

}  // namespace gpuinv
