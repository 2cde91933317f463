#include "base/find.h"
#include "base/text.h"
#include "health/offer.h"
#include "slurm/subject.h"

namespace gpuinv::slurm {
namespace {

// Only NVIDIA's plugins are known to use the name that the inventory has.
bool may_have_type(const SlurmGpu& gpu, const std::string& type) {
  return !gpu.device->nvidia || detected_name(gpu).find(to_lower(type)) != std::string::npos;
}

// gres.conf's GPUs, and then those that AutoDetect adds. Each of these takes the longest Type of
// Gres= that is a part of its name and still lacks a GPU.
Entries with_detected(const Subject& node, const GresConf& gres, std::vector<Gres> wanted) {
  Entries entries = gres.entries;
  std::ranges::stable_sort(wanted, std::greater(), [](auto& one) { return one.type.size(); });
  for (const SlurmGpu& gpu : node.gpus) {
    if (!gres.detects(gpu) || find_by(entries, &Entry::gpu, &gpu) != nullptr) continue;
    const auto match = std::ranges::find_if(wanted, [&](const Gres& one) {
      return may_have_type(gpu, one.type) &&
             std::ranges::count(entries, one.type, &Entry::type) < one.count;
    });
    entries.push_back({nullptr, match != wanted.end() ? match->type : "",
                       gpu.files.empty() ? "" : gpu.files.back(), &gpu});
  }
  return entries;
}

class Counts {
 public:
  Counts(Subject& node, const GresConf& gres)
      : node_(node),
        gres_(gres),
        wanted_(node.record->gpus()),
        place_(node.record->place_of("Gres")),
        entries_(with_detected(node, gres, wanted_)) {
    for (const SlurmGpu& gpu : node.gpus) {
      if (is_offered(node.inventory, *gpu.device)) offered_.push_back(&gpu);
    }
  }

  std::optional<Entries> check() {
    const std::int64_t promised = node_.record->gpu_count();
    if (const std::int64_t there = gpus_at_hand(node_, gres_); there < promised) {
      node_.report(kTooFewGpus, place_,
                   fmt::format("Gres= promises {} and the node has {}, so it is drained, or jobs "
                               "get a GPU that is not there",
                               count_of(promised, "GPU"), there),
                   "mend the node, or write " + right_gres());
      return std::nullopt;
    }
    if (gres_.stops_slurmd) return std::nullopt;
    // slurmd regroups its GPUs in the order of Gres=, and drops those that are left.
    Entries list;
    Entries left = entries_;
    for (const Gres& wanted : wanted_) {
      std::int64_t found = 0;
      std::erase_if(left, [&](const Entry& entry) {
        const bool fits =
            wanted.type.empty() ? !is_promised(entry.type) : entry.type == wanted.type;
        if (!fits || found == wanted.count) return false;
        ++found;
        list.push_back(entry);
        return true;
      });
      if (found == wanted.count) continue;
      report_lack(wanted, found, left);
      return std::nullopt;
    }
    report_unused(list);
    return list;
  }

 private:
  using Gpus = std::vector<const SlurmGpu*>;

  bool is_promised(const std::string& type) const {
    return !type.empty() && find_by(wanted_, &Gres::type, type) != nullptr;
  }

  bool is_typed() const {
    if (wanted_.empty()) return gres_.entries.empty() || !gres_.entries.front().type.empty();
    return !wanted_.front().type.empty();
  }

  // The site's own Type for this model, where its files tell.
  std::string type_of(const SlurmGpu& gpu) const {
    const Entry* own = find_by(entries_, &Entry::gpu, &gpu);
    if (own != nullptr && !own->type.empty()) return own->type;
    for (const Entry& entry : entries_) {
      if (entry.gpu != nullptr && entry.gpu->type.model == gpu.type.model && !entry.type.empty()) {
        return entry.type;
      }
    }
    const bool is_one_model = std::ranges::all_of(
        offered_, [&](const SlurmGpu* other) { return other->type.model == gpu.type.model; });
    const bool fits = is_one_model && wanted_.size() == 1 && !gres_.detects(gpu);
    return fits ? wanted_.front().type : gpu.type.name;
  }

  // With the site's other resources, as they stand.
  std::string right_gres() const {
    std::vector<Gres> counted;
    for (const SlurmGpu* gpu : offered_) {
      const std::string type = is_typed() ? ":" + type_of(*gpu) : "";
      if (Gres* same = find_by(counted, &Gres::type, type)) {
        ++same->count;
      } else {
        counted.push_back({.type = type});
      }
    }
    std::vector<std::string> entries;
    entries.reserve(counted.size());
    for (const Gres& gres : counted)
      entries.push_back(fmt::format("gpu{}:{}", gres.type, gres.count));
    for (const Gres& gres : node_.record->gres) {
      if (to_lower(gres.name) != "gpu") entries.push_back(gres.text);
    }
    return entries.empty() ? "the line without Gres=" : one_line("Gres=" + join(entries, ","));
  }

  Gpus lacking_in(const Entries& entries) const {
    Gpus gpus = offered_;
    std::erase_if(gpus, [&](auto* gpu) { return find_by(entries, &Entry::gpu, gpu) != nullptr; });
    return gpus;
  }

  // What gres.conf needs for the GPUs that it does not know.
  std::string lacking_lines() const {
    const bool typed = gres_.entries.empty() ? is_typed() : !gres_.entries.front().type.empty();
    std::vector<std::pair<std::string, std::vector<std::string>>> runs;
    for (const SlurmGpu* gpu : lacking_in(entries_)) {
      if (gpu->files.size() > 1) return one_line("NodeName=" + node_.name + " AutoDetect=nvml");
      const std::string type = typed ? " Type=" + type_of(*gpu) : "";
      if (runs.empty() || runs.back().first != type) runs.push_back({type, {}});
      runs.back().second.insert(runs.back().second.end(), gpu->files.begin(), gpu->files.end());
    }
    std::vector<std::string> lines;
    for (const auto& [type, files] : runs) {
      if (!files.empty())
        lines.push_back(fmt::format("Name=gpu{} File={}", type, file_list(files)));
    }
    return one_line(join(lines, " and "));
  }

  void report_lack(const Gres& wanted, std::int64_t found, const Entries& left) {
    const std::string drained = ", so the node is drained";
    const auto stray =
        std::ranges::find_if(left, [&](auto& one) { return !is_promised(one.type); });
    if (stray == left.end()) {
      const std::string lines = lacking_lines();
      return node_.report(
          kGresMismatch, place_,
          fmt::format("Gres= has {}, but {}{}", wanted.text,
                      !node_.site.has_gres_conf
                          ? "there is no gres.conf"
                          : fmt::format("gres.conf gives the node {} with a File",
                                        count_of(found, "such GPU")),
                      drained),
          lines.empty() ? "write " + right_gres() : "give it in gres.conf " + lines);
    }
    if (stray->line == nullptr) {
      return node_.report(
          kGresMismatch, place_,
          fmt::format("Gres= has {}, but AutoDetect finds {} and then '{}'{}", wanted.text,
                      count_of(found, "such GPU"), one_line(detected_name(*stray->gpu)), drained),
          "write " + right_gres());
    }
    const Place& other = stray->line->front().place;
    node_.report(kGresMismatch, stray->type.empty() ? other : find_key(*stray->line, "Type")->place,
                 fmt::format("it has {}, but {}:{} has {}{}",
                             stray->type.empty() ? "no Type" : one_line("Type=" + stray->type),
                             place_.file, place_.line, wanted.text, drained),
                 one_line("write Type=" + wanted.type) +
                     (stray->type.empty() ? "" : " here, or there " + right_gres()));
  }

  void report_unused(const Entries& list) {
    const Gpus unused = lacking_in(list);
    const auto unknown = std::ranges::count(list, nullptr, &Entry::gpu);
    // nvml gives each GPU Links to all that it finds, and the controller refuses too long a row.
    const bool has_stray_links = gres_.autodetect == "nvml" && !list.empty() &&
                                 list.size() < entries_.size() &&
                                 std::ranges::none_of(node_.gpus, &SlurmGpu::partition);
    if (has_stray_links) {
      return node_.report(kGresMismatch, place_,
                          fmt::format("Gres= has {} of the {} that AutoDetect finds, whose Links "
                                      "then do not fit, so the node is drained",
                                      list.size(), count_of(entries_.size(), "GPU")),
                          "write " + right_gres() + ", or list the GPUs with AutoDetect=off");
    }
    if (std::ssize(unused) <= unknown || node_.shares_its_host) return;
    const std::string lines = lacking_lines();
    node_.report(kUnused, place_,
                 list.empty()
                     ? fmt::format("the line has no gpu in Gres=, so no job gets the node's {}",
                                   count_of(unused.size(), "GPU"))
                     : fmt::format("Gres= has {} of the node's {}, so no job gets the rest",
                                   offered_.size() - unused.size() + unknown,
                                   count_of(offered_.size(), "GPU")),
                 "write " + right_gres() + (lines.empty() ? "" : ", and in gres.conf " + lines));
  }

  Subject& node_;
  const GresConf& gres_;
  std::vector<Gres> wanted_;
  Place place_;
  Entries entries_;
  Gpus offered_;
};

}  // namespace

std::optional<Entries> check_counts(Subject& node, const GresConf& gres) {
  if (node.record != nullptr) return Counts(node, gres).check();
  if (gres.stops_slurmd) return std::nullopt;
  return with_detected(node, gres, {});
}

}  // namespace gpuinv::slurm
