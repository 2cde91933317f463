#pragma once

// Writes notices as messages of a bounded size, in the format of each kind of receiver.

#include <span>

#include "collector/model/news.h"
#include "config/config.h"

namespace gpuinv::collector {

struct Message {
  std::string body;
  std::size_t notices = 0;  // How many it holds.
};

// What a message says beside its notices.
struct MessageContext {
  MessageFormat format = MessageFormat::json;
  std::string id;
  std::string page;  // The page's address, for links.
  Timestamp now = 0;
  Timestamp seconds_until_repeat = 0;  // An alert must not expire before it is sent again.
};

// All that the receiver is to be sent now, in order. Alertmanager forgets, so it gets every open
// alert again. After an outage it also gets those that began and ended meanwhile, for a while.
std::vector<Notice> notices_for(MessageFormat format, const ReceiverState& state,
                                bool is_after_outage);

// A message of the first of these notices: as many as fit, and at least one. The same notices
// always give the same message, so one that is sent again may keep its id.
Message first_message(std::span<const Notice> notices, const MessageContext& context);

}  // namespace gpuinv::collector
