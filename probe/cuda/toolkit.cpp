#include "probe/cuda/toolkit.h"

#include "probe/cuda/version.h"

namespace cuda_arch {

bool can_build(const Toolkit& toolkit, ArchTarget target) {
  return contains_target(toolkit.targets, {target.cc, target.suffix});
}

ComputeCapability get_default_target(const Toolkit& toolkit) {
  if (toolkit.version) {
    const ComputeCapability cc = get_default_target(*toolkit.version);
    if (can_build(toolkit, {cc})) return cc;
  }
  return toolkit.targets[0].cc;
}

ComputeCapability get_toolkit_capability(const Toolkit& toolkit, ComputeCapability cc) {
  for (const ArchTarget target : toolkit.targets) {
    if (is_same_chip(target.cc, cc)) return target.cc;
  }
  return cc;
}

Toolkit make_toolkit_from_table(CudaVersion version) {
  Toolkit toolkit{version};
  for (const Architecture& architecture : kArchitectures) {
    if (version < architecture.first_cuda || (architecture.last_cuda && version > *architecture.last_cuda)) continue;
    insert_target(toolkit.targets, {architecture.cc});
    for (const char suffix : {'a', 'f'}) {
      const std::optional<CudaVersion> first_cuda = get_first_cuda_with_suffix(suffix);
      if (is_suffix_supported(architecture.cc, suffix) && first_cuda && version >= *first_cuda)
        insert_target(toolkit.targets, {architecture.cc, suffix});
    }
  }
  return toolkit;
}

Toolkit make_unknown_toolkit() {
  Toolkit toolkit;
  for (const Architecture& architecture : kArchitectures) insert_target(toolkit.targets, {architecture.cc});
  return toolkit;
}

}  // namespace cuda_arch
