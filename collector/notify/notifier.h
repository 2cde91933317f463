#pragma once

// Sends each receiver its news, and keeps trying until it has taken them.

#include <array>
#include <atomic>

#include "collector/ingest/writer.h"
#include "config/config.h"

namespace gpuinv::collector {

// Its settings hold its address, also where that was given in a file.
struct Receiver {
  ReceiverSettings settings;
  std::string name;   // Its key in the database: a hash, since the address is often a secret.
  std::string label;  // What the log calls it.
};

// Throws Error.
std::vector<Receiver> read_receivers(const ServerSettings& settings);

// How an attempt to send went. A message that failed is tried again, and a refused one is not.
enum class Delivery { sent, failed, refused };
constexpr auto names_of(Delivery) { return enum_names("sent", "failed", "refused"); }
using DeliveryCounts = std::array<std::atomic<std::int64_t>, names_of(Delivery{}).size()>;

class Messenger;

// Keeps a thread for each receiver, so that none waits for another. A reload makes a new one.
class Notifier {
 public:
  struct Context {
    Reader& reader;
    Writer& writer;
    DeliveryCounts& deliveries;
  };

  // `page` is the page's address, for links.
  Notifier(Context context, const std::vector<Receiver>& receivers, std::string page);
  ~Notifier();

 private:
  std::vector<std::unique_ptr<Messenger>> messengers_;
};

}  // namespace gpuinv::collector
