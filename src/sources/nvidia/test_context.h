#pragma once

// Wraps CUDA's contexts and streams for `gpuinv test`, and turns error codes into exceptions.

#include "base/find.h"
#include "sources/nvidia/cuda_abi.h"
#include "sources/nvidia/test_abi.h"
#include "sources/tester.h"

namespace gpuinv {

// A GPU's primary context. Its memory, modules, streams and events all end with it.
class CudaContext {
 public:
  CudaContext(const Library& library, int ordinal) : library_(library) {
    require_cuda(library_, cuda::kGet.name, library_.call(cuda::kGet, &device_, ordinal));
    require_cuda(library_, cuda::kRetainContext.name,
                 library_.call(cuda::kRetainContext, &context_, device_));
  }
  CudaContext(const CudaContext&) = delete;
  CudaContext& operator=(const CudaContext&) = delete;
  ~CudaContext() { library_.call(cuda::kReleaseContext, device_); }

  int device() const { return device_; }
  cuda::Context handle() const { return context_; }

  // False for the one code that the caller expects. Throws for any other but success.
  template <class Signature, class... Arguments>
  bool call_unless(int expected, Symbol<Signature> symbol, Arguments... arguments) const {
    library_.call(cuda::kSetContext, context_);
    const int code = library_.call(symbol, arguments...);
    if (code != 0 && code == expected) return false;
    try {
      require_cuda(library_, symbol.name, code);
    } catch (const ProbeStop& stop) {
      if (contains(cuda::kFaultsOfTheDevice, code)) throw DeviceFault("{}", stop.what());
      throw;
    }
    return true;
  }

  template <class Signature, class... Arguments>
  void call(Symbol<Signature> symbol, Arguments... arguments) const {
    call_unless(0, symbol, arguments...);
  }

  // For calls whose first parameter is where the result goes.
  template <class Result, class... Parameters, class... Arguments>
  Result get(Symbol<int(Result*, Parameters...)> symbol, Arguments... arguments) const {
    Result result{};
    call(symbol, &result, arguments...);
    return result;
  }

 private:
  Library library_;
  int device_ = 0;
  cuda::Context context_ = nullptr;
};

// A stream that the GPU itself times, so that a busy host changes no figure.
class TimedStream {
 public:
  explicit TimedStream(const CudaContext& context) : context_(context) {}

  cuda::Stream handle() const { return stream_; }

  void start_timing() const { context_.call(cuda::kRecordEvent, start_, stream_); }
  void stop_timing() const { context_.call(cuda::kRecordEvent, stop_, stream_); }
  Seconds wait() const {
    context_.call(cuda::kWaitForEvent, stop_);
    return Seconds(context_.get(cuda::kElapsedTime, start_, stop_) / 1000);
  }

  template <class... Arguments>
  void launch(cuda::Function kernel, unsigned blocks, Bytes shared_bytes,
              Arguments... arguments) const {
    void* pointers[] = {&arguments...};
    context_.call(cuda::kLaunch, kernel, blocks, 1, 1, kLanes, 1, 1, shared_bytes, stream_,
                  pointers, nullptr);
  }

  void read(void* target, cuda::Address source, std::size_t size) const {
    context_.call(cuda::kCopyToHost, target, source, size, stream_);
    context_.call(cuda::kWaitForStream, stream_);
  }

 private:
  const CudaContext& context_;
  cuda::Stream stream_ = context_.get(cuda::kCreateStream, cuda::kStreamNonBlocking);
  cuda::Event start_ = context_.get(cuda::kCreateEvent, cuda::kEventBlockingSync);
  cuda::Event stop_ = context_.get(cuda::kCreateEvent, cuda::kEventBlockingSync);
};

}  // namespace gpuinv
