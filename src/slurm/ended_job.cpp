#include "slurm/ended_job.h"

#include <pwd.h>

#include "base/hostlist.h"
#include "base/process.h"
#include "base/text.h"
#include "slurm/run.h"

namespace gpuinv::slurm {
namespace {

constexpr std::chrono::seconds kEpilogPatience{6};

// The epilog goes on with what it knows.
std::vector<std::string> lines_or_none(Duration limit,
                                       const std::vector<std::string>& command) try {
  return split(ask_slurm(limit, command), "\n");
} catch (const Error&) {
  return {};
}

// The last task of an array has the id of the whole, as has the first part of a heterogeneous job.
// For that id scontrol shows all the others too.
std::vector<std::string> record_of(const std::string& id) {
  std::vector<std::string> record;
  bool is_its_own = false;
  for (const std::string& line : lines_or_none(kEpilogPatience, {"scontrol", "show", "job", id})) {
    if (line.starts_with("JobId=")) is_its_own = line.starts_with("JobId=" + id + ' ');
    if (is_its_own) record.push_back(line);
  }
  return record;
}

// The rest of the last line that starts so. The job's own words come earlier in its record.
OptionalText rest_of_line(const std::vector<std::string>& record, std::string_view start) {
  OptionalText rest;
  for (const std::string& line : record) {
    if (line.starts_with(start)) rest = line.substr(start.size());
  }
  return rest;
}

// A device file for each GPU that slurmd hands out, in slurmd's own order.
std::vector<std::string> slurmd_files() {
  std::vector<std::string> files;
  const std::vector<std::string> command{"slurmd", "-G", "-N",
                                         environment_variable("SLURMD_NODENAME")};
  for (const std::string& line : lines_or_none(std::chrono::seconds(10), command)) {
    const auto words = split(line, " ");
    const OptionalText list = rest_of_line(words, "File=");
    if (!list || line.find("Gres Name=gpu ") == line.npos ||
        rest_of_line(words, "Count=").value_or("0") == "0") {
      continue;
    }
    if (list->find('[') == list->npos) {
      files.push_back(list->substr(0, list->find(',')));
    } else {
      std::ranges::move(Hostlist(*list).names(), std::back_inserter(files));
    }
  }
  return files;
}

// Slurm's numbers are positions in slurmd's list, and not the numbers of the device files. That
// holds for a job with shards too, even where some GPUs have none.
std::vector<std::string> gpus_of_job() {
  const std::string visible = environment_variable("CUDA_VISIBLE_DEVICES");
  if (visible.starts_with("GPU-") || visible.starts_with("MIG-")) return split(visible, ",");
  const std::vector<std::string> files = slurmd_files();
  // slurmd lists the files of a MIG instance one by one, so the positions are lost.
  if (join(files, " ").find("nvidia-caps") != std::string::npos) return {};
  std::vector<std::string> gpus = split(environment_variable("SLURM_JOB_GPUS"), ",");
  for (std::string& gpu : gpus) {
    // Without a file it is the order of the bus, as in the gres.conf that gpuinv writes.
    const auto position = parse_number<std::size_t>(gpu);
    if (position && *position < files.size()) gpu = files[*position];
  }
  return gpus;
}

std::string group_of(const EndedJob& job) {
  if (!job.gid.empty()) return job.gid;
  const auto uid = parse_number<uid_t>(job.uid);
  const passwd* user = uid ? getpwuid(*uid) : nullptr;
  if (user == nullptr) throw Error("the owner of job {} is not known", job.id);
  return std::to_string(user->pw_gid);
}

}  // namespace

std::optional<EndedJob> ended_job() {
  if (environment_variable("SLURM_JOB_GPUS").empty()) return std::nullopt;
  EndedJob job{.id = environment_variable("SLURM_JOB_ID"),
               .uid = environment_variable("SLURM_JOB_UID"),
               .gid = environment_variable("SLURM_JOB_GID")};
  const auto record = record_of(job.id);
  const std::string times = rest_of_line(record, "StartTime=").value_or("");
  job.start = parse_seconds(times.substr(0, times.find(' ')));
  job.error_file = rest_of_line(record, "StdErr=");
  job.gpus = gpus_of_job();
  return job;
}

void tell_owner(const EndedJob& job, const std::string& text) {
  if (!job.error_file) return;
  run_within(kEpilogPatience,
             {"setpriv", "--reuid", job.uid, "--regid", group_of(job), "--init-groups", "sh", "-c",
              R"([ -f "$1" ] && printf %s "$2" >>"$1")", "sh", *job.error_file, text});
}

}  // namespace gpuinv::slurm
