#include "scan/scanner.h"

#include <sys/utsname.h>

#include <set>
#include <thread>

#include "base/find.h"
#include "base/ids.h"
#include "base/text.h"
#include "inventory/queries.h"
#include "scan/wire.h"
#include "sources/opencl/icds.h"

namespace gpuinv {
namespace {

template <class Report>
Answer<Report> answer_of(const Child& child) {
  Answer<Report> answer;
  try {
    if (!child.last_report.empty()) answer = decode_answer<Report>(child.last_report);
  } catch (const Error& error) {
    answer.probe = {.status = ProbeStatus::failed, .detail = error.what()};
  }
  if (child.end && child.end != ProbeStatus::ok) {
    answer.probe.status = *child.end;
    answer.probe.detail = one_line(*child.end_detail);
  }
  answer.probe.name = child.name;
  answer.probe.duration_ms = child.duration.count();
  answer.probe.age_seconds = 0;
  answer.probe.diagnostics = driver_text(child.noise);
  return answer;
}

// One scan: starts each probe once what it depends on is known.
class Scan {
 public:
  Scan(Runner& runner, const ScanOptions& options) : runner_(runner), options_(options) {}

  Capture run() {
    const auto deadline = Clock::now() + options_.timeout;
    pci_ = &start("pci", "pci", options_.wake ? "wake" : "");
    if (options_.sources.host) host_ = &start("host", "host");
    bool cancelled = false;
    for (advance(); !runner_.all_ended() && !cancelled && Clock::now() < deadline; advance()) {
      cancelled = !runner_.listen(deadline, options_.cancel_descriptor);
    }
    runner_.stop_all(cancelled ? "cancelled"
                               : "no answer within " + format_duration(options_.timeout));
    return collect();
  }

 private:
  Child& start(const std::string& name, const std::string& probe, const std::string& argument = "",
               const std::vector<std::string>& variables = {}) {
    return runner_.start(name, {probe, options_.sysroot, argument, options_.run_dir}, variables);
  }

  Child* start_unless(const OptionalText& reason, const std::string& name,
                      const std::string& argument = "") {
    return reason ? &skip(name, *reason) : &start(name, name, argument);
  }

  Child& skip(const std::string& name, const std::string& reason) {
    return skipped_.emplace_back(
        Child{.name = name, .end = ProbeStatus::skipped, .end_detail = reason});
  }

  bool is_silent(const Child& child) const {
    return Clock::now() - child.last_heard > options_.timeout / 4;
  }

  void advance() {
    if (!drivers_started_ && (pci_->end || !pci_->last_report.empty() || is_silent(*pci_))) {
      drivers_started_ = true;
      start_drivers(answer_of<PciReport>(*pci_).report);
    }
    if (loader_ != nullptr && !loader_judged_ && (loader_->end || is_silent(*loader_))) {
      loader_judged_ = true;
      Runner::give_up(*loader_, "silent for " + format_duration(options_.timeout / 4));
      isolate_icds();
    }
    if (!cuda_judged_ && nvml_ != nullptr && nvml_->end && cuda_ != nullptr && cuda_->end) {
      cuda_judged_ = true;
      ask_for_gpus_behind_mig();
    }
  }

  void start_drivers(const PciReport& bus) {
    bool nvidia_elsewhere = false;
    bool nvidia_here = false;
    bool amdgpu_awake = false;
    for (const PciFunction& function : bus.functions) {
      const Pci& pci = *function.device.pci;
      if (function.role) continue;
      if (function.asleep && pci.driver) sleeping_drivers_.insert(*pci.driver);
      amdgpu_awake |= pci.driver == "amdgpu" && !function.asleep;
      if (pci.vendor_id != "10de") continue;
      (pci.driver.value_or("nvidia") == "nvidia" ? nvidia_here : nvidia_elsewhere) = true;
    }
    // Starting NVIDIA's libraries wakes all its GPUs, or tries to load its module against vfio-pci.
    if (sleeping_drivers_.contains("nvidia")) spare_nvidia_ = kAsleep;
    if (nvidia_elsewhere && !nvidia_here) spare_nvidia_ = "all NVIDIA GPUs have another driver";
    const bool spare_amd = sleeping_drivers_.contains("amdgpu") && !amdgpu_awake;

    if (options_.sources.cuda) cuda_ = start_unless(spare_nvidia_, "cuda");
    if (options_.sources.opencl) {
      icds_ = registered_icds();
      OptionalText reason;
      for (const Icd& icd : icds_) fill(reason, why_spare(icd));
      loader_ = start_unless(reason, "opencl");
    }
    if (options_.sources.management) {
      nvml_ = start_unless(spare_nvidia_, "nvml", options_.sources.sensors ? "sensors" : "");
      kfd_ = start_unless(spare_amd ? OptionalText(kAsleep) : std::nullopt, "kfd");
    }
  }

  OptionalText why_spare(const Icd& icd) const {
    if (may_open(icd, "nvidia")) return spare_nvidia_;
    for (const std::string& driver : sleeping_drivers_) {
      if (may_open(icd, driver)) return OptionalText(kAsleep);
    }
    return std::nullopt;
  }

  // Asks alone each ICD that may be to blame for a fault, for noise or for a missing platform.
  void isolate_icds() {
    const auto loader = answer_of<OpenClReport>(*loader_);
    if (loader.probe.status == ProbeStatus::absent) return;
    const bool all = loader.probe.status != ProbeStatus::ok || loader.probe.diagnostics;
    for (const Icd& icd : icds_) {
      if (!all && !contains(loader.report.icds_without_platform, icd.file)) continue;
      const std::string name = "opencl:" + icd.file;
      const OptionalText reason = why_spare(icd);
      icd_children_.push_back(reason ? &skip(name, *reason) : &start(name, "icd", icd.library));
    }
  }

  // Before driver 570, a GPU in MIG mode hides the whole ones from CUDA unless they are named.
  void ask_for_gpus_behind_mig() {
    const auto gpus = answer_of<NvmlReport>(*nvml_).report.gpus;
    if (std::ranges::none_of(gpus, has_mig_enabled, &NvmlGpu::device)) return;
    const auto cuda = answer_of<CudaReport>(*cuda_);
    if (cuda.probe.status != ProbeStatus::ok && cuda.probe.status != ProbeStatus::failed) return;
    std::vector<std::string> unseen;
    for (const NvmlGpu& gpu : gpus) {
      const OptionalText& uuid = gpu.device.uuid;
      if (!uuid || gpu.fault || has_mig_enabled(gpu.device)) continue;
      if (find_by(cuda.report.gpus, &CudaGpu::uuid, uuid) == nullptr) unseen.push_back(*uuid);
    }
    if (unseen.empty()) return;
    cuda_by_uuid_ =
        &start("cuda:by-uuid", "cuda", "", {"CUDA_VISIBLE_DEVICES=" + join(unseen, ",")});
  }

  Capture collect() const {
    Capture capture{.report_id = random_uuid(), .collected_at = format_time(current_time())};
    utsname system{};
    uname(&system);
    capture.hostname = driver_text(system.nodename).value_or("localhost");
    const auto take = []<class Report>(const Child* child, std::optional<Answer<Report>>& answer) {
      if (child != nullptr) answer = answer_of<Report>(*child);
    };
    take(host_, capture.host);
    take(pci_, capture.pci);
    take(kfd_, capture.kfd);
    take(nvml_, capture.nvml);
    take(cuda_, capture.cuda);
    take(cuda_by_uuid_, capture.cuda_by_uuid);
    if (loader_ != nullptr) capture.opencl.push_back(answer_of<OpenClReport>(*loader_));
    for (const Child* child : icd_children_)
      capture.opencl.push_back(answer_of<OpenClReport>(*child));
    return capture;
  }

  static constexpr const char* kAsleep = "a GPU is asleep, and this would wake it; see --wake";

  Runner& runner_;
  const ScanOptions& options_;
  Child* host_ = nullptr;
  Child* pci_ = nullptr;
  Child* kfd_ = nullptr;
  Child* nvml_ = nullptr;
  Child* cuda_ = nullptr;
  Child* cuda_by_uuid_ = nullptr;
  Child* loader_ = nullptr;
  std::vector<Child*> icd_children_;
  std::list<Child> skipped_;
  std::vector<Icd> icds_;
  std::set<std::string> sleeping_drivers_;
  OptionalText spare_nvidia_;
  bool drivers_started_ = false;
  bool loader_judged_ = false;
  bool cuda_judged_ = false;
};

}  // namespace

Capture Scanner::scan(const ScanOptions& options) {
  // A child of a scan just now may still be closing the driver. That is not being stuck.
  const auto patience = Clock::now() + std::min(options.timeout / 4, Duration(2000));
  ScanOptions remaining = options;
  while (!runner_.reap() && Clock::now() < patience) {
    std::this_thread::sleep_for(Duration(5));
    remaining.timeout -= Duration(5);
  }
  Capture capture = Scan(runner_, remaining).run();
  runner_.finish();
  return capture;
}

}  // namespace gpuinv
