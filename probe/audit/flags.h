// Parses the architecture flags in CMake compile options, which are separated by whitespace or semicolons and may be
// inside generator expressions.
#pragma once

#include "probe/cuda/architecture.h"

namespace cuda_arch {

struct ArchFlags {
  ArchSet images;           ///< The targets that the flags request.
  bool native = false;      ///< -arch=native
  std::string preset;       ///< "all" or "all-major"
  bool is_resolved = true;  ///< False if flags may depend on a condition or a file. `images` omits their targets.
  std::string flag_text;    ///< The architecture flags, separated by spaces.
  std::string other_text;   ///< The input without the architecture flags.
};

/// Whether `name` is the short or long form of nvcc's -gencode, -arch or -code.
bool is_architecture_option(std::string_view name);

enum class SuffixedTargets { Include, Exclude };
/// With `Exclude`, flags for `a` and `f` targets remain in `other_text`.
ArchFlags parse_arch_flags(std::string_view text, SuffixedTargets suffixed = SuffixedTargets::Include);

}  // namespace cuda_arch
