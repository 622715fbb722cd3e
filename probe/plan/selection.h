// Resolves AUTO_ARCH_GPUS to GPUs, with detection and its fallbacks.
#pragma once

#include "probe/gpu_list/gpu_list.h"
#include "probe/plan/settings.h"

namespace cuda_arch {

/// The inputs of `select_gpus` that are not settings.
struct SelectionContext {
  std::string directory;            ///< The base directory for relative paths of fleet files.
  bool has_fallback = true;         ///< Use AUTO_ARCH_IF_NO_GPU if no GPU is detected.
  bool is_cross_compiling = false;  ///< Disables detection.
  Gpus saved;                       ///< The GPUs that an earlier configure of this build tree detected.
  Gpus detected;                    ///< The result of the caller's detection, which avoids a second driver query.
  FleetFiles* files = nullptr;
};

struct Selection {
  Gpus gpus;
  Gpus detected;                       ///< The GPUs that this call detected.
  bool is_for_other_machines = false;  ///< The list contains neither `detect` nor `visible`.
  std::string source;                  ///< Describes the origin of `gpus`, for the summary.
  std::string no_gpu_reason;           ///< Why detection found no GPU. Empty if it found one or was not requested.
  std::string warnings;
  std::string notes;
  std::string files;  ///< The paths of the fleet files that were read, one per line.
};

/// The format of detected.tsv: a line for each GPU with its compute capability, driver and name, separated by tabs. It
/// is not a fleet file, because values from the driver need no validation against the catalog.
std::string serialize_gpus(const Gpus& gpus);
Gpus deserialize_gpus(std::string_view text);

ListContext make_list_context(const Settings& settings, const Toolkit& toolkit);
Selection select_gpus(const Settings& settings, const Toolkit& toolkit, const SelectionContext& context);

}  // namespace cuda_arch
