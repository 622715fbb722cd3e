// Recognizes the error messages of nvidia-smi, ssh, Slurm and kubectl. Each replaces the GPUs of a machine in the
// input.
#include <algorithm>

#include "cli/fleet/fleet_builder.h"

namespace cuda_arch {
namespace {

struct ToolError {
  std::string_view pattern;  ///< A substring of the tool's message.
  const char* cause;
  const char* fix;
};
constexpr const char* kDriverFix =
    "Run cuda-arch doctor on that machine. To list its GPUs without a working driver: lspci -d 10de:";
constexpr const char* kConnectionFix =
    "Run the command again when that machine is reachable, or replace this line with its GPU name.";
constexpr const char* kSinfoFix = "Run it again: sinfo -a -N -o \"%N %G %f\"";
constexpr ToolError kToolErrors[] = {
    {"Failed to initialize NVML", "nvidia-smi failed", kDriverFix},
    {"NVIDIA-SMI has failed", "nvidia-smi failed", kDriverFix},
    {"Unable to determine the device handle", "nvidia-smi failed for one GPU", kDriverFix},
    {"No devices were found", "nvidia-smi found no GPU", kDriverFix},
    {"nvidia-smi: command not found", "nvidia-smi is not installed", kDriverFix},
    {"nvidia-smi: not found", "nvidia-smi is not installed", kDriverFix},
    {"is not a valid field", "this nvidia-smi is too old for that query",
     "Run: nvidia-smi --query-gpu=name,driver_version --format=csv"},
    {"ssh: ", "ssh failed", kConnectionFix},
    {"ssh exited", "ssh failed", kConnectionFix},
    {"Permission denied (", "ssh failed", kConnectionFix},
    {"Host key verification failed", "ssh failed", kConnectionFix},
    {"kex_exchange_identification", "ssh failed", kConnectionFix},
    {"Connection closed by", "ssh failed", kConnectionFix},
    {"Connection reset by", "ssh failed", kConnectionFix},
    {"Connection timed out", "ssh failed", kConnectionFix},
    {"srun: error", "srun failed", kConnectionFix},
    {"sinfo: ", "sinfo failed", kSinfoFix},
    {"slurm_load", "Slurm did not respond", kSinfoFix},
    {"Error from server", "kubectl failed", "Run it again: kubectl get nodes -o json"},
};
constexpr ToolError kCollectEnvError{"Could not collect", "PyTorch's collect_env could not query nvidia-smi",
                                     kDriverFix};

// Returns null if `line` is not a known error message.
const ToolError* find_tool_error(std::string_view line) {
  if (line.contains("GPU models and configuration") && line.contains(kCollectEnvError.pattern))
    return &kCollectEnvError;
  // The Reason of a Slurm node is an administrator's comment, which may quote an error message.
  if (line.contains("Reason=")) return nullptr;
  const auto* match =
      std::ranges::find_if(kToolErrors, [line](const ToolError& error) { return line.contains(error.pattern); });
  return match != std::end(kToolErrors) ? match : nullptr;
}

}  // namespace

bool parse_tool_errors(FleetInput& input, FleetBuilder& fleet) {
  bool found = false;
  for (InputLine& line : input.lines) {
    const ToolError* error = line.consumed ? nullptr : find_tool_error(line.text);
    if (error == nullptr) continue;
    found = line.consumed = true;
    fleet.add_error(format_position(input, line),
                    std::format("{}, so a GPU may be missing: \"{}\"\n  {}", error->cause,
                                sanitize_for_terminal(trim_whitespace(line.text)), error->fix));
  }
  return found;
}

}  // namespace cuda_arch
