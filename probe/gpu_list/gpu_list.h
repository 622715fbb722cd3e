// The parser of the GPU list grammar: see docs/gpu-lists.md.
#pragma once

#include "probe/base/file.h"
#include "probe/cuda/gpu.h"
#include "probe/cuda/toolkit.h"

namespace cuda_arch {

/// Provides the contents of fleet files instead of the file system.
class FleetFiles {
 public:
  virtual ~FleetFiles() = default;
  virtual std::string read_file(const std::string& path) = 0;
};

struct ListContext {
  Toolkit toolkit;
  Platform platform = Platform::X86_64;
  Driver driver{};              ///< The default for each GPU whose fleet row specifies no driver.
  std::string directory{};      ///< The base of relative fleet file paths. Empty for the working directory.
  FleetFiles* files = nullptr;  ///< Null for the file system.
};

struct GpuList {
  Gpus gpus;  ///< Includes every member of a group or preset. The plan omits the unsupported ones.
  bool detect = false;
  bool visible = false;
  std::string files;  ///< The fleet files that were read, one per line.
};

/// Throws `Error` if `list` is empty or has an invalid item.
GpuList parse_gpu_list(std::string_view list, const ListContext& context);

}  // namespace cuda_arch
