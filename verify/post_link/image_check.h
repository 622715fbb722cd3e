// Checks that a built target has an image for every planned GPU. The link check and cuda_arch.images.<target> share it.
#pragma once

#include "probe/base/message_list.h"
#include "verify/link/configured_tree.h"

namespace cuda_arch {

struct ImageReport {
  MessageList errors;           ///< A required GPU cannot run some code.
  MessageList plan_deviations;  ///< First-party code runs on the required GPUs, but lacks a planned image.
  MessageList warnings;         ///< Prebuilt code lacks a member of a preset, or could not be checked.
  std::string fix;              ///< The suggested fix for first-party code.
  std::string checked_files;    ///< One line for each file with GPU code.
  ArchSet images;               ///< The targets in the target's own files.
};

enum class CheckScope {
  TargetFiles,
  NewLibraries,  ///< Also the shared libraries that the target needs, unless an earlier link has checked them.
  AllLibraries,
};

ImageReport check_images(const BuiltTarget& built, CheckScope scope);

}  // namespace cuda_arch
