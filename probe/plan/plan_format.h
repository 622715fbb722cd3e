// Formats a plan for CMake, for compilers, as JSON and as a text summary.
#pragma once

#include "probe/plan/plan.h"

namespace cuda_arch {

/// Returns the value of CUDA_ARCHITECTURES that builds `images`: "80-real;86".
std::string format_cmake_architectures(const ArchSet& images, const Toolkit& toolkit);
/// Returns the targets that `toolkit` builds when `images` are requested. Unlike nvcc, clang cannot omit the cubin of
/// an architecture.
ArchSet get_built_targets(const ArchSet& images, const Toolkit& toolkit);
/// Returns the flags that clang needs in addition to CUDA_ARCHITECTURES to embed PTX, or an empty string for nvcc.
std::string format_clang_ptx_flags(const ArchSet& images, const Toolkit& toolkit, std::string_view separator);
std::string format_gencode_flags(const ArchSet& images, std::string_view separator);
/// Returns the plan's -gencode flags and compression flags.
std::string format_nvcc_flags(const Plan& plan, std::string_view separator);
/// Returns the architecture flags for the plan's compiler (nvcc or clang), separated by semicolons.
std::string format_compiler_flags(const Plan& plan);
/// Returns "75;90;90a": each target once, without -real or -virtual.
std::string format_bare_architectures(const ArchSet& images);
/// Returns "75;90": each compute capability once.
std::string format_capability_numbers(const ArchSet& images);

std::string format_plan_json(const Plan& plan);
/// Returns a line for each GPU model with its image, followed by the plan's notes.
std::string format_plan_summary(const Plan& plan);

}  // namespace cuda_arch
