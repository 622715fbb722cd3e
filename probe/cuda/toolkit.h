// The targets that a CUDA compiler can build.
#pragma once

#include "probe/cuda/architecture.h"
#include "probe/cuda/version.h"

namespace cuda_arch {

struct Toolkit {
  std::optional<CudaVersion> version{};  ///< Empty for code that was built elsewhere.
  ArchSet targets{};                     ///< As cubins. PTX can be generated for the same targets.
  std::string compiler{};                ///< Empty if `targets` comes from the table.
  bool clang = false;
};

bool can_build(const Toolkit& toolkit, ArchTarget target);
/// Returns the target of nvcc without -arch.
ComputeCapability get_default_target(const Toolkit& toolkit);
/// Returns the compute capability under which `toolkit` knows a GPU. It differs from `cc` only for Thor.
ComputeCapability get_toolkit_capability(const Toolkit& toolkit, ComputeCapability cc);

/// For a toolkit that is not installed. A `version` past the table has the targets of the table's last version.
Toolkit make_toolkit_from_table(CudaVersion version);
/// For parsing GPU lists where the compiler does not matter.
inline Toolkit make_newest_toolkit() { return make_toolkit_from_table(get_newest_cuda()); }
/// Returns a toolkit with every known target and no version.
Toolkit make_unknown_toolkit();

}  // namespace cuda_arch
