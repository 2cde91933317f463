#pragma once

// What a probe's child tells its parent: lines on a descriptor that no driver prints to.
//
//   call NAME          it is about to make this call, which is where it is if it hangs or crashes
//   device ADDRESS     the calls that follow ask this device; without an address, none
//   report JSON        its whole answer so far
//   part POINTER JSON  one part of the report, so that a long list is not sent again and again
//   done               the last report is final

#include "base/process.h"

namespace gpuinv {

inline constexpr int kReportDescriptor = kExtraDescriptor;
inline constexpr const char* kProbeProcessName = "gpuinv-probe";

}  // namespace gpuinv
