#pragma once

// The test itself, which a repair runs too.

#include "base/files.h"
#include "cli/session.h"
#include "gpu_test/plan.h"

namespace gpuinv {

// Runs it on this node, which then remembers the result.
TestRun test_this_node(Session& session, const Wishes& wishes);

// The descriptor becomes readable at Ctrl-C or the like, which then no longer ends the program.
Descriptor take_over_interruptions();

// Shows progress on standard error, if that is a terminal.
void replace_line_on_terminal(std::string_view line);

}  // namespace gpuinv
