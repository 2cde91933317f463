#pragma once

// What a probe's child tells its parent: lines on a descriptor that no driver prints to.
//
//   call NAME      it is about to make this call, which is where it is if it hangs or crashes
//   report JSON    its whole Answer so far
//   done           the last report is final

#include "scan/reports.h"

namespace gpuinv {

inline constexpr int kReportDescriptor = 3;
inline constexpr const char* kProbeProcessName = "gpuinv-probe";

template <class Report>
std::string encode_answer(const Answer<Report>& answer);

// Throws Error.
template <class Report>
Answer<Report> decode_answer(std::string_view text);

}  // namespace gpuinv
