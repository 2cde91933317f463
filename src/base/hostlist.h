#pragma once

// The order of host names, and Slurm's short form for many, such as "gpu[001-003,007],login".

#include <string>
#include <string_view>
#include <vector>

namespace gpuinv {

// Numbers within names count by their value: gpu2 comes before gpu10.
struct HostOrder {
  bool operator()(std::string_view one, std::string_view other) const;
};

// The names in that form, sorted.
std::string fold_hostlist(const std::vector<std::string_view>& names);

class Hostlist {
 public:
  static constexpr std::size_t kMostNames = 131072;

  // Throws Error for what Slurm refuses, and past kMostNames.
  explicit Hostlist(std::string_view text);

  std::size_t size() const { return size_; }
  bool contains(std::string_view name) const;

  // As written, with the last range of a name running fastest.
  std::vector<std::string> names() const;

 private:
  struct Range {
    std::size_t first;
    std::size_t last;
    std::size_t width;  // The digits of the lower bound, to which numbers are padded.
  };
  // Some text, and then one of the numbers if there are any.
  struct Part {
    std::string text;
    std::vector<Range> ranges;
  };
  using Entry = std::vector<Part>;

  static std::vector<Range> read_ranges(std::string_view text);
  static bool matches(const Entry& entry, std::size_t from, std::string_view name);
  void add(std::string_view text);

  std::vector<Entry> entries_;
  std::size_t size_ = 0;
};

}  // namespace gpuinv
