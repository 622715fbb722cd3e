#include "probe/plan/stored_plan.h"

namespace cuda_arch {
namespace {

// Returns the syntax of a list item: "90a-real".
std::string format_gpu_arch_spec(const Gpu& gpu) {
  const ImageRequest& requested = gpu.requested;
  const char* kinds = requested.cubin && requested.ptx ? "+ptx"
                      : requested.cubin                ? "-real"
                      : requested.ptx                  ? "-virtual"
                                                       : "";
  return str_cat({format_arch_number({gpu.cc, requested.suffix}), kinds});
}

const char* get_gpu_origin_name(GpuOrigin origin) {
  for (const GpuOriginName& entry : kGpuOriginNames) {
    if (entry.origin == origin) return entry.name;
  }
  return "";
}

}  // namespace

std::string serialize_plan(const Plan& plan) {
  const Toolkit& toolkit = plan.toolkit;
  std::string text =
      str_cat({"toolkit\t", toolkit.version ? format_version(*toolkit.version) : "unknown", "\t",
               format_cmake_targets(toolkit.targets), "\t", sanitize_for_terminal(toolkit.compiler), "\n"});
  str_append(text, {"images\t", format_cmake_targets(plan.images), "\n"});
  if (toolkit.clang) str_append(text, {"trait\tclang\n"});
  if (plan.settings.platform == Platform::Aarch64) str_append(text, {"trait\taarch64\n"});
  if (plan.is_user_specified) str_append(text, {"trait\tuser-specified\n"});
  if (plan.is_for_other_machines) str_append(text, {"trait\tother-machines\n"});
  if (plan.is_disabled) str_append(text, {"trait\tdisabled\n"});
  for (const Setting* setting = kSettings; setting->name != nullptr; ++setting) {
    const std::string_view value = get_setting_text(plan.settings, setting->name);
    if (!value.empty()) str_append(text, {"setting\t", setting->name, "\t", sanitize_for_terminal(value), "\n"});
  }
  for (const Gpu& gpu : plan.gpus) {
    str_append(text, {"gpu\t", format_gpu_arch_spec(gpu), "\t", get_gpu_origin_name(gpu.origin), "\t", gpu.driver.text,
                      "\t", gpu.name, "\n"});
  }
  return text;
}

}  // namespace cuda_arch
