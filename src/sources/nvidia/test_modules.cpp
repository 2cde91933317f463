#include "sources/nvidia/test_modules.h"

#include "base/find.h"

namespace gpuinv {
namespace {

constexpr const char* kSumsPtx =
#include "test_sums.ptx.inc"
    ;
constexpr const char* kKernelsPtx =
#include "test_kernels.ptx.inc"
    ;
constexpr const char* kWmmaPtx =
#include "test_wmma.ptx.inc"
    ;
constexpr const char* kMmaPtx =
#include "test_mma.ptx.inc"
    ;
constexpr const char* kWgmmaPtx =
#include "test_wgmma.ptx.inc"
    ;

struct PtxTarget {
  std::string_view version;
  CudaPlatform oldest;
  bool is_specific = false;  // Like sm_90a, whose instructions later GPUs do not have.

  bool fits_gpu(CudaPlatform platform) const {
    return is_specific ? platform.capability == oldest.capability
                       : platform.capability >= oldest.capability;
  }
};

constexpr PtxTarget kMaxwellPtx{"7.0", {50, 11000}};
constexpr PtxTarget kVoltaPtx{"7.0", {70, 11000}};
constexpr PtxTarget kAmperePtx{"7.0", {80, 11000}};
constexpr PtxTarget kAdaPtx{"8.4", {89, 12040}};
constexpr PtxTarget kHopperPtx{"8.0", {90, 12000}, true};

struct TensorKernel {
  TestName kind;
  PtxTarget target;
  const char* text;
  std::string_view operation;
  std::string_view transposes;  // wgmma has these two operands for 16-bit formats only.
};

// The first that fits is used.
constexpr TensorKernel kTensorKernels[] = {
    {TestName::tensor, kHopperPtx, kWgmmaPtx, "m64n128k16.f32.f16.f16", ", 0, 0"},
    {TestName::bf16, kHopperPtx, kWgmmaPtx, "m64n128k16.f32.bf16.bf16", ", 0, 0"},
    {TestName::tf32, kHopperPtx, kWgmmaPtx, "m64n128k8.f32.tf32.tf32"},
    {TestName::fp8, kHopperPtx, kWgmmaPtx, "m64n128k32.f32.e4m3.e4m3"},
    {TestName::tensor, kVoltaPtx, kWmmaPtx},
    {TestName::bf16, kAmperePtx, kMmaPtx, "m16n8k16.row.col.f32.bf16.bf16.f32"},
    {TestName::tf32, kAmperePtx, kMmaPtx, "m16n8k8.row.col.f32.tf32.tf32.f32"},
    {TestName::fp8, kAdaPtx, kMmaPtx, "m16n8k32.row.col.f32.e4m3.e4m3.f32"}};

std::string module_of(const PtxTarget& target, std::string_view text) {
  return fmt::format(".version {}\n.target sm_{}{}\n.address_size 64\n{}{}", target.version,
                     target.oldest.capability, target.is_specific ? "a" : "", kSumsPtx, text);
}

void fill_in(std::string& text, std::string_view placeholder, std::string_view value) {
  for (std::size_t at = 0; (at = text.find(placeholder, at)) != std::string::npos;) {
    text.replace(at, placeholder.size(), value);
  }
}

}  // namespace

OptionalText why_no_kernel(TestName kind, CudaPlatform platform) {
  if (find_by(kTensorKernels, &TensorKernel::kind, kind) == nullptr) return std::nullopt;
  if (!kVoltaPtx.fits_gpu(platform)) return "it has no tensor cores";
  std::optional<int> needed;
  for (const TensorKernel& kernel : kTensorKernels) {
    if (kernel.kind != kind || !kernel.target.fits_gpu(platform)) continue;
    if (platform.driver >= kernel.target.oldest.driver) return std::nullopt;
    fill(needed, kernel.target.oldest.driver);
  }
  if (!needed) return "its tensor cores lack this format";
  return fmt::format("it needs a driver for CUDA {}.{}", *needed / 1000, *needed % 1000 / 10);
}

std::string common_module() { return module_of(kMaxwellPtx, kKernelsPtx); }

OptionalText tensor_module(TestName kind, CudaPlatform platform) {
  for (const TensorKernel& kernel : kTensorKernels) {
    if (kernel.kind != kind || !kernel.target.fits_gpu(platform)) continue;
    if (platform.driver < kernel.target.oldest.driver) continue;
    std::string text = module_of(kernel.target, kernel.text);
    fill_in(text, "$NAME", name_of(kind));
    fill_in(text, "$OPERATION", kernel.operation);
    fill_in(text, "$TRANSPOSES", kernel.transposes);
    return text;
  }
  return std::nullopt;
}

}  // namespace gpuinv
