// The CUDA errors that the checks predict or explain. The values are CUDA's error codes.
#pragma once

namespace cuda_arch {

enum class CudaError {
  None = 0,
  StubLibrary = 34,
  InsufficientDriver = 35,
  NoDevice = 100,
  InvalidImage = 200,
  NoImage = 209,
  NewPtx = 222,
  NotFound = 500,
  SystemNotReady = 802,
  DriverMismatch = 803,
  CompatNotSupported = 804,
};

inline int get_error_code(CudaError error) { return static_cast<int>(error); }

}  // namespace cuda_arch
