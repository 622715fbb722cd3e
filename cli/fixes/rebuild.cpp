#include <algorithm>
#include <format>

#include "cli/distributions/url.h"
#include "cli/fixes/fix_kinds.h"
#include "cli/fixes/removal.h"
#include "cli/util/text_format.h"

namespace cuda_arch {
namespace {

// Returns the quoted arguments with which pip builds `distribution` from its original source.
std::string format_pip_requirement(const Distribution& distribution) {
  if (distribution.kind == Distribution::Editable) return "-e " + quote_shell_argument(distribution.source);
  if (distribution.kind == Distribution::Direct) return quote_shell_argument(distribution.source);
  const std::string pinned = std::format("{}=={}", distribution.name, get_public_version(distribution));
  return std::format("--no-binary {} {}", quote_shell_argument(distribution.name), quote_shell_argument(pinned));
}

}  // namespace

std::string format_toolkit_requirement(const Gpus& gpus) {
  // A lower bound before this version is omitted, because practically every installed toolkit meets it.
  constexpr CudaVersion kOldestReportedMinimum{12, 1};
  std::optional<CudaVersion> minimum;
  std::optional<CudaVersion> maximum;
  for (const Gpu& gpu : gpus) {
    if (is_physical_gpu(gpu)) minimum = std::max(minimum, get_first_cuda(gpu.cc));
    for (const auto limit : {get_last_cuda(gpu.cc), get_newest_toolkit_for_driver(gpu.driver.cuda)}) {
      if (limit && (!maximum || limit < maximum)) maximum = limit;
    }
  }
  if (minimum && maximum && *minimum > *maximum)
    return std::format(" twice, with CUDA {} or older and with {} or newer", *maximum, *minimum);
  if (maximum && minimum == maximum) return std::format(" with CUDA {}", *maximum);
  if (!minimum || *minimum < kOldestReportedMinimum)
    return maximum ? std::format(" with CUDA {} or older", *maximum) : "";
  return maximum ? std::format(" with CUDA {} to {}", *minimum, *maximum)
                 : std::format(" with CUDA {} or newer", *minimum);
}

std::string format_build_prefix(const Gpus& gpus) {
  ArchSet targets;
  // A group may contain GPUs that are newer than the user's toolkit. The first cubin of a major version
  // supports the later GPUs of that version.
  for (const Gpu& gpu : gpus) {
    if (is_physical_gpu(gpu) || !find_best_target(targets, gpu.cc)) insert_target(targets, {gpu.cc});
  }
  std::string list;
  for (const ArchTarget target : targets) append_list_item(list, ",", format_version(target.cc));
  return std::format("cuda-arch build --gpus {} -- ", list);
}

Fix make_rebuild_fix(const FileReport& file_report, const Gpus& gpus) {
  const Distribution& distribution = file_report.distribution;
  const std::string build_prefix = format_build_prefix(gpus);
  const std::string toolkit_requirement = format_toolkit_requirement(gpus);
  // The paths that an archive records do not refer to this machine.
  const bool is_on_disk = !file_report.location.is_in_archive();
  if (distribution.kind != Distribution::None && is_on_disk && has_valid_name(distribution)) {
    const std::string removal = get_setuptools_removal(distribution.source);
    const bool is_redacted = distribution.source.contains(kRedactedValue);
    return {std::format("rebuild it{}{}", toolkit_requirement,
                        is_redacted ? " (replace **** with the values in the package's direct_url.json)" : ""),
            std::format("{}{}{} install --force-reinstall --no-deps --no-build-isolation {}",
                        removal.empty() ? "" : removal + " && ", build_prefix, quote_shell_argument(distribution.pip),
                        format_pip_requirement(distribution))};
  }
  if (const std::string removal = is_on_disk ? get_torch_extension_removal(file_report.location.file) : "";
      !removal.empty()) {
    return {std::format(R"(remove it from its cache, and start the program once as "{}PROGRAM"{})", build_prefix,
                        toolkit_requirement),
            removal};
  }
  return {std::format(R"(clean its build, and run that as "{}BUILD-COMMAND"{})", build_prefix, toolkit_requirement)};
}

}  // namespace cuda_arch
