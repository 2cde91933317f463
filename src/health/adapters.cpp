#include "health/adapters.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/find.h"
#include "base/text.h"
#include "health/common_rules.h"
#include "inventory/queries.h"

namespace gpuinv {
namespace {

constexpr FindingKind kAdapterMissing{
    "adapter_missing", Severity::critical, Effect::none,
    "Read the kernel log for its driver, power-cycle the node and reseat the card. If it is meant "
    "to be gone, run `gpuinv clear` with its address.",
    Basis::inferred};
constexpr FindingKind kAdapterHung{
    "adapter_hung", Severity::critical, Effect::none,
    "Look for firmware timeouts in the kernel log, then power-cycle the node.", Basis::inferred};
constexpr FindingKind kPortDown{
    "adapter_port_down", Severity::critical, Effect::none,
    "Check the cable, the switch's port and the subnet manager. If it is meant to be down, run "
    "`gpuinv clear` with its name, or ignore this finding for it.",
    Basis::inferred};
constexpr FindingKind kPortSlow{
    "adapter_port_slow", Severity::warning, Effect::none,
    "Reseat or replace the cable, and check the switch's port. If the rate is meant, run `gpuinv "
    "clear` with its name, or ignore this finding for it."};
constexpr FindingKind kLinkFlapping{"adapter_link_flapping", Severity::warning, Effect::none,
                                    "Clean or replace the cable and its transceivers."};
constexpr FindingKind kLinkErrors{"adapter_link_errors", Severity::warning, Effect::none,
                                  kLinkFlapping.advice};
constexpr FindingKind kNetdevDown{"adapter_netdev_down", Severity::warning, Effect::none,
                                  "Bring the interface up, and compare its configuration."};
constexpr FindingKind kAdapterRenamed{
    "adapter_renamed", Severity::warning, Effect::none,
    "Reboot, or pin the names with udev: NCCL_IB_HCA and UCX_NET_DEVICES go by them."};
constexpr FindingKind kFirmwareDiffers{"adapter_firmware_differs", Severity::warning, Effect::none,
                                       "Update the firmware so that all cards of a model match."};

using PortTest = std::function<bool(const AdapterPort&)>;

// Judges one port.
class PortCheck {
 public:
  PortCheck(const Inventory& inventory, const Fabric& fabric, const Adapter& adapter,
            const AdapterPort& port, Findings& findings, bool was_needed = false)
      : node_(inventory.node),
        fabric_(fabric),
        adapter_(adapter),
        port_(port),
        findings_(findings),
        is_compute_(contains(fabric.compute_adapters(), &adapter)),
        is_needed_(was_needed || carries_jobs_traffic(fabric, adapter)) {}

  void against_like_cards() const {
    if (!port_.state) return;
    if (!port_.is_active()) {
      if (const auto up = outnumbered_by(&AdapterPort::is_active))
        add_down(fmt::format("that of {} like cards is active", up));
      return;
    }
    double best = 0;
    for (const auto& like : like_ports()) best = std::max(best, like.second->gbps.value_or(0));
    if (is_slower_than(best)) {
      if (const auto fast = outnumbered_by([&](auto& like) { return like.gbps == best; }, 1))
        add_slow(best, fmt::format("{} like cards run at", fast));
    }
    // Many sites configure IP over InfiniBand on one port, or on none.
    if (port_.netdev_up != false || !port_.netdev) return;
    if (const auto up = outnumbered_by([](auto& like) { return like.netdev_up.value_or(false); })) {
      add(kNetdevDown, fmt::format("has its interface {} down, but that of {} like cards is up",
                                   *port_.netdev, up));
    }
  }

  void against_its_past() const {
    if (port_.was_active == true) add_down("it was active before");
    add_slow(port_.best_gbps, "it once ran at");
  }

  void against(const AdapterPort& expected) const {
    if (!expected.is_active()) return;
    add_down("it was expected to be active");
    add_slow(expected.gbps, "it was expected at");
  }

  void by_its_counters() const {
    constexpr int kTooManyDrops = 3;
    constexpr std::pair<std::string_view, double> kMostPerMinute[] = {
        {"symbol_error", 2},  // 120 an hour is the bit error rate that InfiniBand allows.
        {"link_error_recovery", 5},
        {"port_rcv_errors", 600},
        {"local_link_integrity_errors", 0}};
    const int minutes = std::max(port_.rise_minutes.value_or(0), 1);
    const std::string span = "within " + format_duration(std::chrono::minutes(minutes));
    if (const auto drops = drops_of_link(); drops >= kTooManyDrops)
      add(kLinkFlapping, fmt::format("has lost its link {} times {}", drops, span));
    for (const auto& [counter, most] : kMostPerMinute) {
      const auto rise = count_in(port_.rises, counter).value_or(0);
      if (static_cast<double>(rise) > most * std::max(minutes, 60))
        add(kLinkErrors, fmt::format("has had its {} rise by {} {}", counter, rise, span));
    }
  }

 private:
  static std::optional<std::int64_t> count_in(const CounterValues& counts, std::string_view name) {
    const auto found = counts.find(name);
    return found != counts.end() ? std::optional(found->second) : std::nullopt;
  }

  // IP over InfiniBand also loses its carrier when the subnet manager goes, so carrier losses count
  // only where the port's own counter cannot be used.
  std::int64_t drops_of_link() const {
    constexpr int kCounterIsFull = 255;
    const bool counts_for_itself =
        port_.link_layer == "infiniband" &&
        count_in(port_.counters, "link_downed").value_or(kCounterIsFull) != kCounterIsFull;
    const auto carrier = counts_for_itself ? 0 : count_in(port_.rises, "carrier_down_count");
    return std::max(count_in(port_.rises, "link_downed"), carrier).value_or(0);
  }

  // The same port of every compute adapter of this model, this one included. Storage adapters are
  // left out: they come in twos and threes, cabled as the site likes.
  std::vector<std::pair<const Adapter*, const AdapterPort*>> like_ports() const {
    const auto function_of = [](const Adapter& one) {
      return one.pci ? one.pci->address.function : 0;
    };
    std::vector<std::pair<const Adapter*, const AdapterPort*>> ports;
    for (const Adapter* other : fabric_.compute_adapters()) {
      const AdapterPort* port = find_by(other->ports, &AdapterPort::port, port_.port);
      if (is_compute_ && port != nullptr && is_same_model(*other, adapter_) &&
          function_of(*other) == function_of(adapter_)) {
        ports.emplace_back(other, port);
      }
    }
    return ports;
  }

  // How many like ports are good, or 0 if they are too few to speak against this one. It takes at
  // least two, and more than half. A `benefit` of 1 lets exactly half do.
  std::size_t outnumbered_by(const PortTest& is_good, std::size_t benefit = 0) const {
    const auto likes = like_ports();
    std::size_t good = 0;
    std::size_t good_here = 0;
    for (const auto& [other, port] : likes) {
      if (!is_good(*port)) continue;
      ++good;
      if (is_local(other->pci)) ++good_here;
    }
    // A node may have more cards than GPUs. One of them is a spare if every GPU near it still has
    // a good one.
    const std::size_t gpus = fabric_.gpus().size();
    const bool is_spare =
        gpus > 0 && likes.size() > gpus && likes.size() % gpus != 0 &&
        std::cmp_greater_equal(good_here, std::ranges::count_if(fabric_.gpus(), [&](auto* gpu) {
                                 return is_local(gpu->pci);
                               }));
    return good > 1 && 2 * good + benefit > likes.size() && !is_spare ? good : 0;
  }

  bool is_local(const std::optional<Pci>& pci) const {
    return fabric_.share_a_switch(pci, adapter_.pci) || !fabric_.is_beside_a_gpu(adapter_);
  }

  bool is_slower_than(std::optional<double> gbps) const {
    return port_.is_active() && port_.gbps && port_.gbps < gbps;
  }

  void add(const FindingKind& kind, std::string_view what) const {
    add_on_adapter(findings_, kind, adapter_, fmt::format("port {} {}", port_.port, what));
  }

  void add_down(std::string_view evidence) const {
    if (!port_.state || port_.is_active()) return;
    const std::string_view state =
        port_.state == PortState::down ? "is down" : "waits for the subnet manager";
    const bool is_critical = is_needed_ && !has_just_booted(node_, kLinksSettle);
    add(is_critical ? kPortDown : kPortDown.as(Severity::warning),
        fmt::format("{}, but {}", state, evidence));
  }

  void add_slow(std::optional<double> gbps, std::string_view evidence) const {
    if (is_slower_than(gbps))
      add(kPortSlow, fmt::format("runs at {:g} Gb/s, but {} {:g}", *port_.gbps, evidence, *gbps));
  }

  const Node& node_;
  const Fabric& fabric_;
  const Adapter& adapter_;
  const AdapterPort& port_;
  Findings& findings_;
  bool is_compute_;
  bool is_needed_;
};

void check_adapter_firmware(const Inventory& inventory, const Adapter& adapter,
                            Findings& findings) {
  std::vector<OptionalText> versions;
  for (const Adapter& other : inventory.adapters) {
    if (is_same_model(other, adapter)) versions.push_back(other.firmware);
  }
  if (const auto usual = commoner_than(adapter.firmware, versions)) {
    add_on_adapter(
        findings, kFirmwareDiffers, adapter,
        fmt::format("its firmware is {}, but {} on {} of the same model", *adapter.firmware,
                    usual->first, count_of(usual->second, "adapter")));
  }
}

void add_missing_adapter(const Inventory& inventory, const Adapter& lost, std::string_view what,
                         Findings& findings) {
  const bool may_come = has_just_booted(inventory.node, kLinksSettle);
  add_on_adapter(findings, may_come ? kAdapterMissing.as(Severity::warning) : kAdapterMissing, lost,
                 what);
}

void check_adapters(const Inventory& inventory, Findings& findings) {
  if (const Probe* probe = find_probe(inventory, kRdmaProbe); probe != nullptr && has_died(*probe))
    findings.add(kAdapterHung, nullptr, describe(*probe));
  for (const MissingAdapter& missing : inventory.missing_adapters) {
    add_missing_adapter(inventory, as_adapter(missing),
                        missing.on_bus ? "it is on the bus, but its driver has not started it"
                                       : "it was in use before, and has left the bus",
                        findings);
  }
  const Fabric fabric(inventory);
  for (const Adapter& adapter : inventory.adapters) {
    for (const AdapterPort& port : adapter.ports) {
      const PortCheck check(inventory, fabric, adapter, port, findings);
      check.against_like_cards();
      check.against_its_past();
      check.by_its_counters();
    }
    check_adapter_firmware(inventory, adapter, findings);
  }
}

}  // namespace

const HealthRule kAdaptersRule{
    check_adapters,
    {&kAdapterMissing, &kAdapterHung, &kPortDown, &kPortSlow, &kLinkFlapping, &kLinkErrors,
     &kNetdevDown, &kAdapterRenamed, &kFirmwareDiffers}};

Finding& add_on_adapter(Findings& findings, const FindingKind& kind, const Adapter& adapter,
                        std::string_view what) {
  for (Finding& finding : findings.list) {
    if (kind.is(finding) && finding.adapter == adapter.id) return finding;
  }
  Finding& finding = findings.add(kind, nullptr, fmt::format("{}: {}", title_of(adapter), what));
  finding.adapter = adapter.id;
  return finding;
}

bool is_ethernet(const Adapter& adapter) {
  return adapter.kind == AdapterKind::roce || adapter.kind == AdapterKind::iwarp;
}

// Most Ethernet cards can do RDMA, whether or not anything uses that. One is taken for a rail of
// the GPUs only if it is fast, and shares a switch with a GPU or has enough of its kind to serve
// them.
bool carries_jobs_traffic(const Fabric& fabric, const Adapter& adapter) {
  constexpr double kSlowestRailGbps = 100;
  const Adapters& compute = fabric.compute_adapters();
  const bool is_compute = contains(compute, &adapter);
  if (!is_ethernet(adapter)) {
    // Where no port is active or remembered, there is no telling which cards are for storage.
    return is_compute || compute.empty();
  }
  std::optional<double> fastest;
  std::set<PciAddress> cards;
  for (const Adapter* other : compute) {
    for (const AdapterPort& port : other->ports)
      fastest = std::max({fastest, port.gbps, port.best_gbps});
    if (!other->pci) continue;
    PciAddress card = other->pci->address;
    card.function = 0;
    cards.insert(card);
  }
  const bool are_enough = cards.size() > 1 && 2 * cards.size() >= fabric.gpus().size();
  return is_compute && fastest >= kSlowestRailGbps &&
         (fabric.is_beside_a_gpu(adapter) || are_enough);
}

bool is_lent_to_a_pod(const Inventory& inventory, const PciAddress& address) {
  const auto* other = find_by(inventory.other_pci_devices, &OtherPciDevice::address, address);
  return other != nullptr && other->role == kLentAdapterRole;
}

void check_expected_adapters(const Inventory& inventory, const Inventory& expected,
                             Findings& findings) {
  if (!saw_adapters(inventory)) return;
  const Fabric fabric(inventory);
  const Fabric expected_fabric(expected);
  for (const Adapter& wanted : expected.adapters) {
    if (!has_active_port(wanted)) continue;
    if (wanted.pci && is_lent_to_a_pod(inventory, wanted.pci->address)) continue;
    const bool was_needed = carries_jobs_traffic(expected_fabric, wanted);
    const Adapter* found = find_by(
        inventory.adapters, [](const Adapter& one) { return place_of(one); }, place_of(wanted));
    if (found == nullptr) {
      const bool is_told = wanted.pci && find_by(inventory.missing_adapters,
                                                 &MissingAdapter::pci_address, wanted.pci->address);
      // The expected inventory may be a sibling node's, so its id says nothing of this card.
      const Adapter lost{
          .id = adapter_id_at(place_of(wanted)), .name = wanted.name, .pci = wanted.pci};
      if (!is_told) add_missing_adapter(inventory, lost, "it was expected there", findings);
      continue;
    }
    if (found->name != wanted.name)
      add_on_adapter(findings, kAdapterRenamed, *found, "it was expected as " + wanted.name);
    for (const AdapterPort& port : found->ports) {
      if (const AdapterPort* then = find_by(wanted.ports, &AdapterPort::port, port.port))
        PortCheck(inventory, fabric, *found, port, findings, was_needed).against(*then);
    }
  }
}

}  // namespace gpuinv
