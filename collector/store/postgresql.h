#pragma once

#include "collector/store/database.h"

namespace gpuinv::collector {

// It connects when it is first used, and again after the connection has broken. Transactions of all
// collectors take turns. No message holds the password.
std::unique_ptr<Database> open_postgresql(const std::string& url);

// "postgresql://db.example.org/gpuinv". Throws Error for a URL that is not valid.
std::string label_of_postgresql(const std::string& url);

}  // namespace gpuinv::collector
