#pragma once

#include "probe/plan/plan.h"

namespace cuda_arch {

/// Returns the TORCH_CUDA_ARCH_LIST that is closest to the plan and that Torch accepts. The shim replaces the flags
/// that Torch derives from the list, but Torch rejects an unknown entry, and some setup.py files select sources by the
/// list. `torch_source` is the contents of the installed torch/utils/cpp_extension.py, or empty if that file is
/// unavailable.
std::string format_torch_arch_list(const Plan& plan, std::string_view torch_source);
/// Returns the contents of cpp_extension.py from the Python environment of `executable`, or else from the active
/// environment. Returns an empty string if neither contains Torch.
std::string read_installed_torch_source(const std::string& executable);

}  // namespace cuda_arch
