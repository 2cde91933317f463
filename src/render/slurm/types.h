#pragma once

// Slurm's AutoDetect names a GPU by its model, in lower case with '_' for spaces, and accepts any
// part of that name as its Type. These are such parts, so they work with and without AutoDetect.

#include <string>
#include <string_view>

namespace gpuinv {

// "NVIDIA H100 80GB HBM3" is h100, "NVIDIA GeForce RTX 3080 Ti" is rtx_3080_ti.
std::string slurm_type(std::string_view model);

// "NVIDIA A100-SXM4-40GB" and "3g.20gb" are a100_3g.20gb.
std::string slurm_mig_type(std::string_view model, std::string_view profile);

// What AutoDetect calls a whole GPU, or with a profile a MIG instance.
std::string autodetected_name(std::string_view model, std::string_view profile = {});

// Any text as a legal feature or part of a Type.
std::string slurm_word(std::string_view text);

}  // namespace gpuinv
