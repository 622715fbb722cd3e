// The kinds of suggested fix. Each covers all requested GPUs, so that the fix for one GPU does not break another.
#pragma once

#include "cli/scan/file_report.h"

namespace cuda_arch {

/// Returns " with CUDA 12.9 or older", or an empty string if every current toolkit can build for `gpus`.
std::string format_toolkit_requirement(const Gpus& gpus);
/// Returns "cuda-arch build --gpus 7.0,9.0 -- ".
std::string format_build_prefix(const Gpus& gpus);

/// Returns the fix for code that the user built, or that a library compiled into its cache.
Fix make_rebuild_fix(const FileReport& file_report, const Gpus& gpus);
/// Returns the fix for a published wheel, an NVIDIA library or a conda package. `failing_gpus` must not be empty.
Fix make_published_fix(const FileReport& file_report, const Gpus& failing_gpus);

/// Returns "cu126".
std::string format_torch_tag(CudaVersion cuda);

struct TorchBuild {
  CudaVersion cuda;
  bool is_installed_release = false;  ///< The installed version of PyTorch was published in this build.
};
/// Returns the PyTorch build that supports `gpus` and their drivers, preferably one of the installed version `torch`.
std::optional<TorchBuild> find_torch_build(const Distribution& torch, const Gpus& gpus, Platform platform);
/// Returns the command that installs `build` of `distributions`, which are published together. Returns an empty string
/// if a name or a version is not safe to pass to an installer.
std::string format_torch_install_command(const std::vector<Distribution>& distributions, TorchBuild build);

}  // namespace cuda_arch
