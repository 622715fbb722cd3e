// Identifies NVIDIA's libraries by their file names.
#pragma once

#include "probe/cuda/version_number.h"

namespace cuda_arch {

enum class NvidiaKind : char {
  Library,
  TorchExtra,  ///< A library that PyTorch installs for every GPU, but calls only on compute capability 8.0 or higher.
  Tool,        ///< The driver, a compiler or a profiler. Its GPU code is internal, or is input to a compiler.
};

/// A row of probe/data/nvidia.inc.
struct NvidiaFile {
  const char* name;
  NvidiaKind kind;
  /// The lowest compute capability that NVIDIA documents. Empty if the library's images determine it.
  std::optional<ComputeCapability> minimum{};
};

/// Returns the row for a file name such as libcublasLt.so.12, libcublas_static.a or cublas64_12.dll, or null.
const NvidiaFile* find_nvidia_file(std::string_view name);
bool is_nvidia_tool(std::string_view name);
/// Whether `name` is the file name of the library that contains PyTorch's kernels.
bool is_torch(std::string_view name);

}  // namespace cuda_arch
