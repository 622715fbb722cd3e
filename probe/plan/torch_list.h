// Converts a plan to TORCH_CUDA_ARCH_LIST, which accepts only some compute capabilities and has no syntax for PTX
// without the cubin.
#pragma once

#include "probe/plan/plan.h"

namespace cuda_arch {

struct TorchList {
  std::string list;     ///< "8.0;8.6+PTX": a list that Torch accepts and that supports every planned GPU.
  std::string problem;  ///< The error message if no valid list exists.
};
TorchList make_torch_list(const Plan& plan);

}  // namespace cuda_arch
