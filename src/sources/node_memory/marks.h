#pragma once

// How `test` and `clear` add to the node's memory. That takes root, or the agent's user. A test's
// failure or warning is a fault until a long enough test ends it, and a pass is no fault.

#include "scan/capture.h"
#include "sources/node_memory/files.h"

namespace gpuinv {

struct TestOutcome {
  std::string device;
  std::optional<PciAddress> pci_address;
  LastTest test;
  std::vector<std::string> compared;  // These two are as in a Mark.
  std::vector<std::string> behind;
};

// A card, or what else a fault can name. With neither member, it is the whole node.
struct Subject {
  OptionalText device;
  std::optional<PciAddress> pci_address;

  bool covers(const OptionalText& id, const std::optional<PciAddress>& address) const;
};

// Like Subject::covers, but a mark of one card says nothing of another that had its address.
bool is_about(const Mark& mark, const OptionalText& id, const std::optional<PciAddress>& address);

// These two return and throw what change_marks does.
OptionalText record_test(const MemoryFolders& folders, const std::vector<TestOutcome>& outcomes);

// Ends what this scan holds against the subject, and nothing that happens after it.
OptionalText record_clear(const MemoryFolders& folders, const Capture& capture,
                          const Inventory& inventory, const Subject& subject);

// Ends the faults that this test or `clear` is evidence against, and adds the test's own.
void apply_to_tests(const Mark& mark, LoggedFaults& tests);

std::optional<LastTest> last_test_of(const Device& device, const Marks& marks);

}  // namespace gpuinv
