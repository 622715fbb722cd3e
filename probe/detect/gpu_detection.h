// Detects the installed GPUs. A child process queries the driver, which isolates the caller from a hang or a crash.
#pragma once

#include "probe/base/system.h"
#include "probe/cuda/cuda_error.h"
#include "probe/cuda/gpu.h"

namespace cuda_arch {

enum class DriverStatus { Found, NoDriver, Stub, NoDevice, Mismatch, Error, Hang, Crash };

struct Detection {
  Gpus gpus;  ///< In the driver's order.
  Driver driver;
  std::string library;
  DriverStatus status = DriverStatus::Found;
  /// The reason why `gpus` is empty or, if it is not, why the query of another device failed.
  std::string problem;
};

enum class DetectionScope { Installed, Visible };

Detection detect_gpus(DetectionScope scope, int timeout_seconds);
/// Parses the output and the termination status of the child process.
Detection parse_detection(const ProcessResult& child, int timeout_seconds);

/// Prints the query results and exits if this process is the child. Every executable that calls `detect_gpus` must call
/// this function first.
void handle_driver_query(int argc, char** argv);

/// Calls the driver function `name`. Returns CUDA_ERROR_NOT_FOUND if `library` does not export it.
template <class... Arguments>
int call_driver(void* library, const char* name, Arguments... arguments) {
  void* function = find_symbol(library, name);
  return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...)
                             : get_error_code(CudaError::NotFound);
}

}  // namespace cuda_arch
