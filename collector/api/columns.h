#pragma once

// One table for each kind of row. A line here gives the member in the JSON, the column of the CSV
// and of `gpuinv fleet`, and the text in schema/openapi.yaml (run scripts/test --update).
// The CSV has the columns in this order, so a new one goes at the end.

#include "collector/api/rows.h"
#include "collector/api/table.h"
#include "collector/query/card_history.h"
#include "collector/query/outliers.h"

namespace gpuinv::collector {

// A Timestamp is a plain number, so a getter says that it is a time.
inline Time as_time(Timestamp time) { return Time(std::chrono::seconds(time)); }

inline std::optional<Time> as_time(const std::optional<Timestamp>& time) {
  return time ? std::optional(as_time(*time)) : std::nullopt;
}

template <class Struct, class Stamp>
auto time_in(Stamp Struct::*member) {
  return [member](const Struct& row) { return as_time(row.*member); };
}

const char* columns_of(Table<GpusOfModel>, const auto& column) {
  column({"name"}, &GpusOfModel::name);
  column({"gpus"}, &GpusOfModel::gpus);
  return "GpusOfModel";
}

const char* columns_of(Table<ServiceStatus>, const auto& column) {
  column({"state"}, &ServiceStatus::state);
  column({"since", "By the node's clock."}, &ServiceStatus::since);
  column({"reason"}, &ServiceStatus::reason);
  column({"step", "While it is repairing."}, &ServiceStatus::step);
  column({"drain_withheld", "Why it takes jobs although it has a critical finding."},
         &ServiceStatus::drain_withheld);
  return "Service";
}

inline std::optional<ServiceState> service_state_of(const NodeRow& row) {
  const auto& service = row.node.snapshot->service;
  return service ? std::optional(service->state) : std::nullopt;
}

const char* columns_of(Table<NodeRow>, const auto& column) {
  column({"hostname", Shell{1, "NODE"}}, [](auto& row) { return row.node.hostname; });
  column({"state", Shell{2, "STATE"},
          "By the worst finding. unknown is a blind scan or a device that could not be asked; "
          "stale, no report for --stale-after."},
         [](auto& row) { return row.fleet.state_of(row.node); });
  column({"reported_state", "By its latest report, however old."},
         [](auto& row) { return row.node.snapshot->state; });
  column({"stale"}, [](auto& row) { return row.fleet.is_stale(row.node); });
  column({"acknowledged", "It has an acknowledgement, and nothing that is not covered."},
         [](auto& row) { return row.fleet.is_acknowledged(row.node); });
  column({"problem", Shell{6, "PROBLEM"}, "Why reported_state is not ok."},
         [](auto& row) { return row.node.snapshot->problem; });
  column({"findings", "The codes of its warning and critical findings."},
         [](auto& row) { return row.node.snapshot->findings; });
  column({"gpus", Shell{3, "GPUS"}, "Its devices that are not processors."},
         [](auto& row) { return row.node.gpu_count(); });
  column({"models"}, [](auto& row) { return distinct_of_gpus(row.node, &DeviceModel::name); });
  column({"drivers", Shell{4, "DRIVER"}},
         [](auto& row) { return distinct_of_gpus(row.node, &DeviceModel::driver); });
  column({"make"}, [](auto& row) { return row.node.snapshot->chassis.make; });
  column({"product"}, [](auto& row) { return row.node.snapshot->chassis.product; });
  column({"chassis_serial"}, [](auto& row) { return row.node.snapshot->chassis.serial; });
  column({"labels"}, [](auto& row) { return row.node.snapshot->labels; });
  column({"first_seen"}, [](auto& row) { return as_time(row.node.first_seen); });
  column({"last_seen", Shell{5, "SEEN"}, "In the past, the last report whose time is kept."},
         [](auto& row) { return as_time(row.node.last_seen); });
  column({"collected_at", Csv::none, "By the node's clock."},
         [](auto& row) { return row.node.collected_at; });
  column({"blind", Csv::none, "Its latest scan could not see its GPUs."},
         [](auto& row) { return row.node.snapshot->blind; });
  column({"attention", Csv::none, "It is not ok, and not all of that is acknowledged."},
         [](auto& row) { return row.fleet.needs_attention(row.node); });
  column({"new_problem", Csv::none, "With an acknowledgement, the worst that is not covered."},
         [](auto& row) { return row.node.coverage.uncovered.problem; });
  column({"new_state", Csv::none, "The state that new_problem alone would give it."},
         [](auto& row) {
           const Health& uncovered = row.node.coverage.uncovered;
           return uncovered.problem ? std::optional(uncovered.state) : std::nullopt;
         });
  column({"retired", Csv::none, "Only where retired=true has asked for such a node."},
         &NodeRow::is_retired);
  column({"gpus_by_model", Csv::none}, [](auto& row) { return gpus_by_model(row.node); });
  column({"service", Csv::none, "Null where no scheduler has told."},
         [](auto& row) { return row.node.snapshot->service; });
  column({"service.state", Csv::only}, service_state_of);
  return "Node";
}

const char* columns_of(Table<DeviceRow>, const auto& column) {
  column({"node", Shell{1, "NODE"}}, [](auto& row) { return row.node.hostname; });
  column({"id", "The last known one."}, [](auto& row) { return row.device.id; });
  column({"type", Csv::bare}, [](auto& row) { return row.model.type; });
  column({"vendor"}, [](auto& row) { return row.model.vendor; });
  column({"name", Shell{5, "MODEL"}}, [](auto& row) { return row.model.name; });
  column({"uuid"}, [](auto& row) { return row.device.has_uuid ? row.device.id : OptionalText(); });
  column({"serial", Shell{6, "SERIAL"}}, [](auto& row) { return row.device.serial; });
  column({"address", Shell{3, "ADDRESS"}, Csv::bare, "On the PCI bus."},
         [](auto& row) { return row.device.address; });
  column({"state", Shell{4, "STATE"}, Csv::bare}, [](auto& row) { return row.device.state; });
  column({"stale", "Its node has gone silent."},
         [](auto& row) { return row.fleet.is_stale(row.node); });
  column({"last_known", "It does not answer, and earlier reports say what it is."},
         [](auto& row) { return row.device.last_known; });
  column({"memory_bytes", Shell{7, "MEMORY"}}, [](auto& row) { return row.model.memory_bytes; });
  column({"memory_shared_with_host"}, [](auto& row) { return row.model.memory_shared_with_host; });
  column({"compute_capability"}, [](auto& row) { return row.model.capability; });
  column({"driver", Shell{8, "DRIVER"}, "The driver's version."},
         [](auto& row) { return row.model.driver; });
  column({"vbios"}, [](auto& row) { return row.model.vbios; });
  column({"partitions"}, [](auto& row) { return row.device.partitions; });
  column({"last_seen", Csv::bare}, [](auto& row) { return as_time(row.node.last_seen); });
  column({"part_number"}, [](auto& row) { return row.model.part_number; });
  column({"slot", Shell{2, "SLOT"}, "As the firmware names it."},
         [](auto& row) { return row.device.slot; });
  column({"chassis_serial"}, [](auto& row) { return row.node.snapshot->chassis.serial; });
  column({"labels", "Its node's."}, [](auto& row) { return row.node.snapshot->labels; });
  column({"first_seen", Csv::bare, "In any node; without a UUID, in this slot."},
         time_in(&DeviceRow::first_seen));
  column({"reported_id", Csv::none, "Its id in the latest inventory."},
         [](auto& row) { return row.device.reported_id.value_or(row.device.id); });
  column({"usable", Csv::none, "Jobs can get it: its node reports, and is not drained."},
         [](auto& row) { return row.fleet.is_usable(row.node, row.device); });
  column({"service", "The state of its node's."}, service_state_of);
  return "Device";
}

const char* columns_of(Table<NodeWithDevices>, const auto& column) {
  columns_of(Table<NodeRow>(), column);
  column({"devices", "As last known."}, &NodeWithDevices::devices);
  column({"inventory", "That state's id, while its inventory is kept."},
         &NodeWithDevices::inventory);
  return "NodeWithDevices";
}

const char* columns_of(Table<StateRow>, const auto& column) {
  column({"id", Shell{1, "ID"}}, [](auto& row) { return row.entry.id; });
  column({"occurred_at", Shell{2, "SINCE"}, "When the state began."},
         [](auto& row) { return as_time(row.entry.first.at); });
  column({"state", Shell{3, "STATE"}}, [](auto& row) { return row.health.state; });
  column({"problem", Shell{4, "PROBLEM"}}, [](auto& row) { return row.health.problem; });
  column({"since", "When it arrived."}, [](auto& row) { return as_time(row.entry.arrived); });
  column({"until", "Null for the latest."}, [](auto& row) { return as_time(row.entry.replaced); });
  return "StoredInventory";
}

const char* columns_of(Table<Event>, const auto& column) {
  column({"id", "Rises with time."}, &Event::id);
  column({"occurred_at", Shell{1, "WHEN"}, "When it happened."}, time_in(&Event::occurred_at));
  column({"time", "When it became known."}, time_in(&Event::time));
  column({"node", Shell{2, "NODE"}, "By the name that it has now."}, &Event::node);
  column({"kind", Shell{3, "EVENT"}, "Later releases may add kinds."}, &Event::kind);
  column({"device"}, &Event::device);
  column({"severity", "A finding's or a fault's."}, &Event::severity);
  column({"before", "The old value, or the code of a cleared, closed or acknowledged finding."},
         &Event::before);
  column({"after",
          "The new value, the code of a raised finding, the outcome of a closed one, or who "
          "acknowledged it."},
         &Event::after);
  column({"from_node", "The node that a device moved from."}, &Event::from_node);
  column({"message", Shell{4, "WHAT"}}, &Event::message);
  return "Event";
}

const char* columns_of(Table<ListedFault>, const auto& column) {
  column({"id"}, &ListedFault::id);
  column({"occurred_at", Shell{1, "WHEN"}}, time_in(&ListedFault::occurred_at));
  column({"node", Shell{2, "NODE"}}, &ListedFault::node);
  column({"device", Shell{3, "CARD"}}, &ListedFault::device);
  column({"serial"}, &ListedFault::serial);
  column({"slot"}, &ListedFault::slot);
  column({"address"}, &ListedFault::address);
  column({"job", Shell{4, "JOB"}, "The Slurm job, HTCondor slot or pod that it struck."},
         &ListedFault::job);
  column({"blame", Shell{5, "BLAME"}, "Whose fault it was."}, &ListedFault::blame);
  column({"severity", Shell{6, "SEVERITY"}}, &ListedFault::severity);
  column({"code", "Such as xid 31."}, &ListedFault::code);
  column({"count", "The lines of the log that are folded into it."}, &ListedFault::count);
  column({"message", Shell{7, "WHAT"}}, &ListedFault::message);
  return "Fault";
}

const char* columns_of(Table<Acknowledgement>, const auto& column) {
  column({"id", Shell{1, "ID"}}, &Acknowledgement::id);
  column({"node", Shell{2, "NODE"}}, &Acknowledgement::node);
  column({"device", Shell{3, "DEVICE"}}, &Acknowledgement::device);
  column({"code", Shell{4, "FINDING"}}, &Acknowledgement::code);
  column({"by", Shell{5, "BY"}, "The name beside the admin's token, or anonymous."},
         &Acknowledgement::by);
  column({"made_at", Shell{6, "SINCE"}}, time_in(&Acknowledgement::made_at));
  column({"until", Shell{7, "UNTIL"}}, time_in(&Acknowledgement::until));
  column({"note", Shell{8, "NOTE"}}, &Acknowledgement::note);
  column({"ended_at"}, time_in(&Acknowledgement::ended_at));
  column({"covers_silence", "Also that the node is stale or unknown, until it is back from that."},
         [](auto& row) { return row.ended_at ? row.covers_absence : row.still_covers_absence(); });
  return "Acknowledgement";
}

const char* columns_of(Table<Incident>, const auto& column) {
  const auto of_acknowledgement = [](std::string Acknowledgement::*member) {
    return [member](const Incident& row) {
      return row.acknowledgement ? *row.acknowledgement.*member : OptionalText();
    };
  };
  column({"id", "Below zero for a node's silence."}, &Incident::id);
  column({"node", Shell{3, "NODE"}}, &Incident::node);
  column({"device", Shell{4, "CARD"}}, [](auto& row) { return row.finding.device; });
  column({"code", Shell{7, "FINDING"}}, [](auto& row) { return row.finding.code; });
  column({"severity", Shell{6, "SEVERITY"}, "The worst that it has had."},
         [](auto& row) { return row.finding.severity; });
  column({"started_at", Shell{1, "FROM"}}, time_in(&Incident::started_at));
  column({"ended_at", Shell{2, "UNTIL"}}, time_in(&Incident::ended_at));
  column({"outcome", Shell{8, "OUTCOME"}}, &Incident::outcome);
  column({"model"}, [](auto& row) { return row.affected.model; });
  column({"serial", Shell{5, "SERIAL"}}, [](auto& row) { return row.affected.serial; });
  column({"slot"}, [](auto& row) { return row.affected.slot; });
  column({"address"}, [](auto& row) { return row.affected.address; });
  column({"message", Shell{10, "WHAT"}}, [](auto& row) { return row.finding.message; });
  column({"acknowledgement.by", Csv::only}, of_acknowledgement(&Acknowledgement::by));
  column({"acknowledgement.note", Csv::only}, of_acknowledgement(&Acknowledgement::note));
  column({"acknowledgement", Shell{9, "KNOWN TO"}, Csv::none}, &Incident::acknowledgement);
  column({"advice", Csv::none}, [](auto& row) { return row.finding.advice; });
  column({"revision", Csv::none, "Rises when it becomes more severe, or another fault joins it."},
         [](auto& row) { return row.revision(); });
  return "Incident";
}

const char* columns_of(Table<Stay>, const auto& column) {
  column({"serial", Shell{1, "SERIAL"}}, [](auto& row) { return row.placement.card.serial; });
  column({"device", Shell{2, "ID"}}, [](auto& row) { return row.placement.card.id; });
  column({"name", Shell{3, "MODEL"}}, [](auto& row) { return row.placement.card.name; });
  column({"node", Shell{4, "LAST NODE"}}, [](auto& row) { return row.placement.node; });
  column({"slot", Shell{5, "SLOT"}}, [](auto& row) { return row.placement.card.slot; });
  column({"address"}, [](auto& row) { return row.placement.card.address; });
  column({"since"}, [](auto& row) { return as_time(row.placement.since.at); });
  column({"until", Shell{6, "LEFT"}, "Null while it is there."}, time_in(&Stay::until));
  return "Placement";
}

const char* columns_of(Table<FoundCard>, const auto& column) {
  columns_of(Table<Stay>(), column);
  column({"state", Shell{7, "STATE"}, "Null if it has left, or is an adapter."}, &FoundCard::state);
  return "FoundCard";
}

const char* columns_of(Table<FoundNode>, const auto& column) {
  column({"hostname", Shell{1, "NODE"}}, &FoundNode::hostname);
  column({"retired", Shell{2, "RETIRED"}}, [](auto& row) { return !row.state; });
  column({"state", Shell{3, "STATE"}}, &FoundNode::state);
  column({"acknowledged"}, &FoundNode::is_acknowledged);
  return "FoundNode";
}

const char* columns_of(Table<Outlier>, const auto& column) {
  column({"node", Shell{1, "NODE"}}, [](auto& row) { return row.node->hostname; });
  column({"property", Shell{2, "DIFFERS IN"}}, &Outlier::property);
  column({"subject", "The driver's vendor, or the model that has the VBIOS."}, &Outlier::subject);
  column({"value", Shell{3, "IT HAS"}}, &Outlier::value);
  column({"usual", Shell{4, "MOST HAVE"}}, &Outlier::usual);
  column({"agreeing", Shell{5, "AGREEING"}, "The nodes that have the usual value."},
         &Outlier::agreeing);
  column({"peers", Shell{6, "OF"}, "The nodes that have any."}, &Outlier::peers);
  column({"make"}, [](auto& row) { return row.node->snapshot->chassis.make; });
  column({"product", Shell{7, "PRODUCT"}},
         [](auto& row) { return row.node->snapshot->chassis.product; });
  return "Outlier";
}

const char* columns_of(Table<Loss>, const auto& column) {
  column({"failures", Shell{5, "FAILURES"}, "The outages that began in the period."},
         &Loss::failures);
  column({"gpu_days_lost", Shell{6, "GPU-DAYS LOST"}}, [](auto& row) { return row.gpu_days(); });
  return "Loss";
}

const char* columns_of(Table<Drains>, const auto& column) {
  column({"count", "Those that began in the period, whoever made them."}, &Drains::count);
  column({"gpu_days", "Of all GPUs of the drained nodes, until their resume."},
         [](auto& row) { return Loss{.gpu_seconds = row.gpu_seconds}.gpu_days(); });
  column({"recoveries", "The resumes in the period that a critical finding was behind."},
         &Drains::recoveries);
  column({"median_seconds", "Of those, from the finding to the resume."}, &Drains::median_seconds);
  column({"longest_seconds"}, &Drains::longest_seconds);
  return "Drains";
}

const char* columns_of(Table<ModelLoss>, const auto& column) {
  column({"model", Shell{1, "MODEL"}}, &ModelLoss::model);
  columns_of(Table<Loss>(), column);
  return "ModelLoss";
}

const char* columns_of(Table<StepLoss>, const auto& column) {
  column({"from", Shell{1, "FROM"}}, time_in(&StepLoss::from));
  columns_of(Table<Loss>(), column);
  return "StepLoss";
}

const char* columns_of(Table<OffenderRow>, const auto& column) {
  column({"serial", Shell{1, "SERIAL"}}, [](auto& row) { return row.latest.affected.serial; });
  column({"model", Shell{2, "MODEL"}}, [](auto& row) { return row.latest.affected.model; });
  column({"node", Shell{3, "NODE"}}, [](auto& row) { return row.latest.node; });
  column({"device", Shell{4, "CARD"}}, [](auto& row) { return row.latest.finding.device; });
  column({"slot"}, [](auto& row) { return row.latest.affected.slot; });
  column({"address"}, [](auto& row) { return row.latest.affected.address; });
  columns_of(Table<Loss>(), column);
  column({"codes", Shell{7, "FINDINGS"}}, &OffenderRow::codes);
  column({"last_failed_at"}, [](auto& row) { return as_time(row.latest.started_at); });
  column({"outcome"}, [](auto& row) { return row.latest.outcome; });
  return "Offender";
}

const char* columns_of(Table<ErrorCount>, const auto& column) {
  column({"value"}, &ErrorCount::value);
  column({"read_at"}, &ErrorCount::read_at);
  return "ErrorCount";
}

const char* columns_of(Table<Fault>, const auto& column) {
  column({"time"}, &Fault::time);
  column({"last_time"}, &Fault::last_time);
  column({"count"}, &Fault::count);
  column({"severity"}, &Fault::severity);
  column({"message"}, [](auto& row) { return describe(row); });
  return "CardFault";
}

template <class Fact>
const char* columns_of(Table<InMachine<Fact>>, const auto& column) {
  columns_of(Table<Fact>(), column);
  column({"make"}, [](auto& row) { return row.chassis.make; });
  column({"product"}, [](auto& row) { return row.chassis.product; });
  column({"chassis_serial"}, [](auto& row) { return row.chassis.serial; });
  column({"driver"}, &InMachine<Fact>::driver);
  return std::same_as<Fact, Stay> ? "PlacementInMachine" : "IncidentInMachine";
}

const char* columns_of(Table<gpuinv::Location>, const auto& column) {
  column({"chassis_serial", "The rack's."}, &gpuinv::Location::chassis_serial);
  column({"slot"}, &gpuinv::Location::slot);
  column({"tray"}, &gpuinv::Location::tray);
  column({"module"}, &gpuinv::Location::module);
  return "Location";
}

const char* columns_of(Table<Speed>, const auto& column) {
  column({"tested_at"}, time_in(&Speed::tested_at));
  column({"node"}, &Speed::node);
  column({"device"}, &Speed::device);
  column({"name"}, &Speed::name);
  column({"value", "Bytes or operations a second."}, &Speed::value);
  column({"text"}, [](auto& row) { return format_speed(row.name, row.value); });
  column({"peer_median", "Of the latest like tests on other nodes, if those are three or more."},
         &Speed::peer_median);
  column({"peer_text"}, [](auto& row) {
    return row.peer_median ? format_speed(row.name, *row.peer_median) : OptionalText();
  });
  column({"slow", "It is 10% under that."}, &Speed::is_slow);
  return "Speed";
}

const char* columns_of(Table<ReturnedCard>, const auto& column) {
  column({"device"}, [](auto& row) { return row.card.id; });
  column({"vendor"}, [](auto& row) { return row.card.model.vendor; });
  column({"model"}, [](auto& row) { return row.card.model.name; });
  column({"serial"}, [](auto& row) { return row.card.serial; });
  column({"part_number"}, [](auto& row) { return row.card.part_number; });
  column({"vbios"}, [](auto& row) { return row.card.model.vbios; });
  column({"firmware", "An adapter's."}, &ReturnedCard::firmware);
  column({"board_id", "An adapter's."}, [](auto& row) { return row.card.board_id; });
  column({"driver"}, [](auto& row) { return row.card.model.driver; });
  column({"node", "The last that it was in. The next six are of that."}, &ReturnedCard::node);
  column({"slot"}, [](auto& row) { return row.card.slot; });
  column({"address"}, [](auto& row) { return row.card.address; });
  column({"location"}, [](auto& row) { return row.card.location; });
  column({"make"}, [](auto& row) { return row.chassis.make; });
  column({"product"}, [](auto& row) { return row.chassis.product; });
  column({"chassis_serial"}, [](auto& row) { return row.chassis.serial; });
  column({"error_counts", "By their names in the inventory. Each is the highest that was read."},
         &ReturnedCard::error_counts);
  column({"faults"}, &ReturnedCard::faults);
  column({"tests"}, &ReturnedCard::tests);
  column({"speeds"}, &ReturnedCard::speeds);
  return "ReturnedCard";
}

const char* columns_of(Table<ReturnReport>, const auto& column) {
  column({"made_at"}, time_in(&ReturnReport::made_at));
  columns_of(Table<ReturnedCard>(), column);
  column({"cards",
          "Every GPU of the board, the failed first. The members above are those of the one "
          "that was named by its id, or else of the first."},
         &ReturnReport::cards);
  column({"incidents", "None has its acknowledgement."}, &ReturnReport::incidents);
  column({"placements"}, &ReturnReport::stays);
  return "ReturnReport";
}

}  // namespace gpuinv::collector
