#pragma once

#include "agent/waiting.h"
#include "config/config.h"
#include "inventory/document.h"

namespace gpuinv {

// Every collector's queue, each in a folder under STATE_DIR/spool-1.
class Outbox {
 public:
  Outbox();
  ~Outbox();

  // Queues of collectors that stay are kept. Throws Error, having changed nothing, if another agent
  // uses the same spool.
  void configure(const AgentSettings& settings);

  void enqueue(const Document& document);

  // Delivers in the background from now on; call it again after configure().
  void start();

  // Instead of start(): tries all collectors side by side. True if every report arrived.
  bool deliver_once(int cancel);

  std::size_t waiting() const;

  // Rings when a courier has finished a round.
  const Bell& progress() const { return progress_; }

 private:
  class Courier;

  Path folder_;
  Descriptor lock_;
  SpoolLimits limits_;
  Bell progress_;
  std::map<Path, std::unique_ptr<Courier>> couriers_;
};

}  // namespace gpuinv
