#include "cli/build/unwrapped_calls.h"

#include <algorithm>
#include <format>

namespace cuda_arch {
namespace {

constexpr size_t kMaxNamedCount = 3;
constexpr const char* kPassFlagsFix = "give it the flags of: cuda-arch plan --format nvcc";

bool includes_plan(const ArchSet& images, const std::vector<Plan>& plans, bool ignore_ptx) {
  const auto is_included = [&](ArchTarget image) {
    return contains_target(images, image) || (ignore_ptx && image.kind == ImageKind::Ptx);
  };
  return std::ranges::any_of(plans, [&](const Plan& plan) { return std::ranges::all_of(plan.images, is_included); });
}

std::string format_unwrapped_error(const std::map<std::string, ArchSet>& files, std::string_view cause,
                                   std::string_view fix) {
  if (files.empty()) return {};
  std::string names;
  size_t count = 0;
  for (const auto& [path, images] : files) {
    if (++count > kMaxNamedCount) break;
    append_list_item(
        names, ", ",
        sanitize_for_terminal(get_base_name(path)) + (images.empty() ? "" : " (" + format_nvcc_targets(images) + ")"));
  }
  if (files.size() > kMaxNamedCount) names += std::format(" and {} more", files.size() - kMaxNamedCount);
  return std::format("cuda-arch: {} did not get the plan: {}.\n  {}\n", names, cause, fix);
}

}  // namespace

std::string format_unwrapped_calls_error(const std::vector<UnwrappedCall>& calls, const std::vector<Plan>& plans) {
  std::map<std::string, ArchSet> nvcc_sources;
  std::map<std::string, ArchSet> clang_sources;
  for (const UnwrappedCall& call : calls) {
    if (call.compiler == UnwrappedCall::Clang) {
      for (const ArchTarget image : call.images) insert_target(clang_sources[call.source], image);
    } else if (!is_architecture_specific(call.images) && !includes_plan(call.images, plans, /*ignore_ptx=*/false)) {
      nvcc_sources[call.source] = call.images;
    }
  }
  // clang's subprocesses do not show whether it embeds the PTX.
  std::erase_if(clang_sources, [&plans](const auto& source) {
    return is_architecture_specific(source.second) || includes_plan(source.second, plans, /*ignore_ptx=*/true);
  });
  return format_unwrapped_error(nvcc_sources, "nvcc ran with a cleared environment",
                                std::format("Pass LD_AUDIT and CUDA_ARCH_SESSION on to nvcc, or {}", kPassFlagsFix)) +
         format_unwrapped_error(
             clang_sources, "the compiler is clang, and only nvcc's arguments are rewritten",
             "Build with nvcc, or pass clang --offload-arch=sm_NN for each cubin of: cuda-arch plan");
}

std::string format_unwrapped_objects_error(const std::vector<BuildOutput>& outputs, const SessionRecords& records,
                                           FileTime start_time) {
  std::map<std::string, ArchSet> objects;
  for (const BuildOutput& output : outputs) {
    const bool is_unrecorded = output.cause_path == output.path && !output.is_dependency;
    const bool needs_jit = std::ranges::contains(output.results, Verdict::Jit, &CompatibilityResult::verdict);
    if (is_unrecorded && needs_jit && !output.standalone && is_modified_since(output.path, start_time) &&
        !includes_plan(output.images, records.plans, /*ignore_ptx=*/true) && is_elf_object(output.path)) {
      objects[output.path] = output.images;
    }
  }
  return format_unwrapped_error(objects, "the compiler ran outside this command's processes, as under a build server",
                                std::format("Start the server under cuda-arch build, or {}", kPassFlagsFix));
}

}  // namespace cuda_arch
