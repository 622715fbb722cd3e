// Selects one of PyTorch's official builds, and formats the command that installs it.

#include <algorithm>
#include <format>

#include "cli/fixes/fix_kinds.h"
#include "cli/util/text_format.h"
#include "probe/plan/user_list.h"

namespace cuda_arch {
namespace {

/// A row of torch_builds.inc.
struct TorchBuildRow {
  CudaVersion cuda;
  int first_minor_version;
  int last_minor_version;
  const char* x86_64_list;
  const char* aarch64_list;
};
constexpr int kStillPublished = 99;
constexpr TorchBuildRow kTorchBuilds[] = {
#include "cli/fixes/torch_builds.inc"
};

bool supports_gpus(const TorchBuildRow& row, const Gpus& gpus, Platform platform) {
  const ArchSet targets = parse_cmake_list(platform == Platform::Aarch64 ? row.aarch64_list : row.x86_64_list, {}, {});
  return std::ranges::all_of(gpus, [&](const Gpu& gpu) {
    const std::optional<ArchTarget> target = find_best_target(targets, gpu.cc, gpu.driver.cuda, row.cuda);
    return target && target->kind == ImageKind::Cubin && driver_supports_toolkit(gpu.driver.cuda, row.cuda);
  });
}

}  // namespace

std::string format_torch_tag(CudaVersion cuda) { return std::format("cu{}{}", cuda.major_version, cuda.minor_version); }

std::optional<TorchBuild> find_torch_build(const Distribution& torch, const Gpus& gpus, Platform platform) {
  // A build of the installed version ranks highest. The other builds rank by their newest version.
  constexpr int kInstalledVersionRank = kStillPublished + 1;
  std::string_view rest = get_public_version(torch);
  const int minor_version = parse_int(consume_token(rest, ".")) == 2 ? parse_int(consume_token(rest, ".")) : -1;
  // A patch number such as "0.dev20250101" marks a version that the release index does not have.
  const bool is_release = parse_int(rest) >= 0;
  std::optional<TorchBuild> best_build;
  int best_rank = 0;
  for (const TorchBuildRow& row : kTorchBuilds) {
    const bool has_installed_version =
        minor_version >= row.first_minor_version && minor_version <= row.last_minor_version;
    const int rank = has_installed_version ? kInstalledVersionRank : row.last_minor_version;
    const bool is_installed = has_installed_version && row.cuda == torch.torch_cuda;
    if (rank < best_rank || is_installed || !supports_gpus(row, gpus, platform)) continue;
    best_build = TorchBuild{row.cuda, has_installed_version && is_release};
    best_rank = rank;
  }
  return best_build;
}

std::string format_torch_install_command(const std::vector<Distribution>& distributions, TorchBuild build) {
  if (!std::ranges::all_of(distributions, has_valid_name)) return {};
  const std::string tag = format_torch_tag(build.cuda);
  // For pip, any build satisfies a requirement for its version, so the command pins the build or forces the install.
  std::string arguments = build.is_installed_release ? "" : " --upgrade --force-reinstall";
  for (const Distribution& distribution : distributions) {
    const std::string pinned = std::format("{}=={}+{}", distribution.name, get_public_version(distribution), tag);
    arguments += " " + quote_shell_argument(build.is_installed_release ? pinned : distribution.name);
  }
  return std::format("{} install{} --index-url https://download.pytorch.org/whl/{}",
                     quote_shell_argument(distributions[0].pip), arguments, tag);
}

}  // namespace cuda_arch
