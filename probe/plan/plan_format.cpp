#include "probe/plan/plan_format.h"

#include "probe/plan/compression.h"
#include "probe/plan/gpu_image.h"

namespace cuda_arch {
namespace {

ArchTarget change_kind(ImageKind kind, ArchTarget image) { return {image.cc, image.suffix, kind}; }

std::string format_json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : sanitize_for_terminal(text)) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return str_cat({quoted, "\""});
}

// Returns a note with the GPU list that omits the oldest GPU, if all GPUs were detected and they differ.
std::string format_mixed_gpus_note(const Plan& plan) {
  const Gpu* previous = nullptr;
  std::string newer_gpus;
  for (const Gpu& gpu : plan.gpus) {
    if (gpu.origin != GpuOrigin::Detected) return {};
    if (previous != nullptr && gpu.cc != previous->cc) append_list_item(newer_gpus, ",", {format_version(gpu.cc)});
    previous = &gpu;
  }
  if (newer_gpus.empty()) return {};
  return str_cat(
      {"To omit the oldest GPU: ", format_setting_option(plan.settings, "AUTO_ARCH_GPUS"), newer_gpus, "\n"});
}

}  // namespace

ArchSet get_built_targets(const ArchSet& images, const Toolkit& toolkit) {
  ArchSet built = images;
  for (const ArchTarget image : images) {
    if (toolkit.clang) insert_target(built, change_kind(ImageKind::Cubin, image));
  }
  return built;
}

std::string format_cmake_architectures(const ArchSet& images, const Toolkit& toolkit) {
  const ArchSet built = get_built_targets(images, toolkit);
  std::string list;
  for (const ArchTarget image : built) {
    const bool has_both_kinds = contains_target(built, change_kind(ImageKind::Cubin, image)) &&
                                contains_target(built, change_kind(ImageKind::Ptx, image));
    if (has_both_kinds && image.kind == ImageKind::Ptx) continue;
    append_list_item(list, ";", {has_both_kinds ? format_arch_number(image) : format_cmake_target(image)});
  }
  return list;
}

std::string format_bare_architectures(const ArchSet& images) {
  ArchSet cubins;
  for (const ArchTarget image : images) insert_target(cubins, change_kind(ImageKind::Cubin, image));
  std::string list;
  for (const ArchTarget image : remove_conflicting_targets(cubins))
    append_list_item(list, ";", {format_arch_number(image)});
  return list;
}

std::string format_capability_numbers(const ArchSet& images) {
  std::string list;
  const ArchTarget* previous = nullptr;
  for (const ArchTarget& image : images) {
    if (previous == nullptr || image.cc != previous->cc) append_list_item(list, ";", {to_arch_number(image.cc)});
    previous = &image;
  }
  return list;
}

std::string format_clang_ptx_flags(const ArchSet& images, const Toolkit& toolkit, std::string_view separator) {
  std::string flags;
  for (const ArchTarget image : images) {
    if (!toolkit.clang || image.kind != ImageKind::Ptx) continue;
    append_list_item(flags, separator,
                     {"--cuda-include-ptx=", format_nvcc_target(change_kind(ImageKind::Cubin, image))});
  }
  return flags;
}

std::string format_gencode_flags(const ArchSet& images, std::string_view separator) {
  std::string flags;
  for (const ArchTarget image : images) {
    append_list_item(flags, separator,
                     {"-gencode=arch=", format_nvcc_target(change_kind(ImageKind::Ptx, image)),
                      ",code=", format_nvcc_target(image)});
  }
  return flags;
}

std::string format_nvcc_flags(const Plan& plan, std::string_view separator) {
  std::string flags = format_gencode_flags(plan.images, separator);
  const std::string compression = plan.toolkit.clang ? "" : format_compression_flags(plan, separator);
  if (!compression.empty()) append_list_item(flags, separator, {compression});
  return flags;
}

std::string format_compiler_flags(const Plan& plan) {
  ArchSet images = plan.images;
  for (const Gpu& gpu : plan.images.empty() ? plan.gpus : Gpus()) {
    if (const auto image = select_target(plan, gpu)) insert_target(images, *image);
  }
  if (!plan.toolkit.clang) return format_gencode_flags(images, ";");
  std::string flags = "--no-cuda-include-ptx=all";
  for (const ArchTarget image : get_built_targets(images, plan.toolkit)) {
    if (image.kind == ImageKind::Cubin) str_append(flags, {";--cuda-gpu-arch=", format_nvcc_target(image)});
  }
  return str_cat({flags, ";", format_clang_ptx_flags(images, plan.toolkit, ";")});
}

std::string format_plan_json(const Plan& plan) {
  std::string gpus;
  for (const Gpu& gpu : plan.gpus) {
    const bool has_driver = !gpu.driver.text.empty();
    append_list_item(gpus, ",",
                     {"\n    {\"name\": ", format_json_string(gpu.name.empty() ? format_version(gpu.cc) : gpu.name),
                      ", \"cc\": \"", format_version(gpu.cc),
                      "\", \"image\": ", gpu.image ? format_json_string(format_cmake_target(*gpu.image)) : "null",
                      ", \"driver\": ", has_driver ? format_json_string(gpu.driver.text) : "null", "}"});
  }
  return str_cat({"{\n  \"gpus\": [", gpus, "\n  ],\n  \"architectures\": [", plan.images.empty() ? "" : "\"",
                  format_cmake_targets(plan.images, "\", \""), plan.images.empty() ? "" : "\"", "],\n  \"toolkit\": \"",
                  format_toolkit_version(plan.toolkit), "\"\n}\n"});
}

std::string format_plan_summary(const Plan& plan) {
  constexpr int kMaxGpuLineCount = 8;
  std::string text;
  std::string group_members;
  int gpu_line_count = 0;
  const Gpu* previous = nullptr;
  for (const Gpu& gpu : plan.gpus) {
    if (gpu.origin == GpuOrigin::Listed ||
        (previous != nullptr && previous->cc == gpu.cc && previous->name == gpu.name)) {
      continue;
    }
    previous = &gpu;
    if (!is_physical_gpu(gpu)) {
      append_list_item(group_members, " ", {format_version(gpu.cc)});
    } else if (++gpu_line_count <= kMaxGpuLineCount) {
      str_append(text, {describe_gpu(gpu), ": ", gpu.image ? format_nvcc_target(*gpu.image) : "no compatible image",
                        gpu.image && gpu.image->kind == ImageKind::Ptx ? " PTX" : "", "\n"});
    }
  }
  if (gpu_line_count > kMaxGpuLineCount)
    str_append(text, {"and ", gpu_line_count - kMaxGpuLineCount, " more GPU models\n"});
  if (!group_members.empty()) str_append(text, {"Cubins for ", group_members, "\n"});
  return str_cat({text, plan.notes, format_mixed_gpus_note(plan)});
}

}  // namespace cuda_arch
