#include "probe/base/error.h"
#include "probe/plan/stored_plan.h"
#include "probe/plan/user_list.h"

namespace cuda_arch {
namespace {

[[noreturn]] void throw_corrupt_plan_error() {
  throw_error(ExitCode::BadInput, "The stored plan is corrupt.\n  Run CMake again.");
}

ArchSet consume_stored_targets(std::string_view& fields) {
  return parse_cmake_list(consume_token(fields, "\t"), "the stored plan", {});
}

void load_toolkit(std::string_view fields, Toolkit& toolkit) {
  toolkit.version = parse_cuda_version(consume_token(fields, "\t"));
  toolkit.targets = consume_stored_targets(fields);
  toolkit.compiler = fields;
}

void load_trait(std::string_view trait, Plan& plan) {
  if (trait == "clang") plan.toolkit.clang = true;
  if (trait == "aarch64") plan.settings.platform = Platform::Aarch64;
  if (trait == "user-specified") plan.is_user_specified = true;
  if (trait == "other-machines") plan.is_for_other_machines = true;
  if (trait == "disabled") plan.is_disabled = true;
}

GpuOrigin parse_gpu_origin(std::string_view name) {
  for (const GpuOriginName& entry : kGpuOriginNames) {
    if (name == entry.name) return entry.origin;
  }
  throw_corrupt_plan_error();
}

Gpu load_gpu(std::string_view fields, const Plan& plan) {
  const std::optional<ArchSpec> spec = parse_arch_spec(consume_token(fields, "\t"));
  if (!spec) throw_corrupt_plan_error();
  Gpu gpu;
  gpu.cc = spec->cc;
  gpu.requested = {spec->suffix, spec->cubin, spec->ptx};
  gpu.origin = parse_gpu_origin(consume_token(fields, "\t"));
  gpu.driver = parse_driver(consume_token(fields, "\t"));
  gpu.name = fields;
  gpu.image = find_usable_target(plan.images, gpu, plan.toolkit);
  return gpu;
}

}  // namespace

Plan deserialize_plan(std::string_view text) {
  Plan plan;
  plan.settings.caller = Caller::CMake;
  while (!text.empty()) {
    std::string_view fields = consume_line(text);
    const std::string_view keyword = consume_token(fields, "\t");
    if (keyword == "toolkit") load_toolkit(fields, plan.toolkit);
    if (keyword == "images") plan.images = consume_stored_targets(fields);
    if (keyword == "trait") load_trait(fields, plan);
    if (keyword == "gpu") plan.gpus.push_back(load_gpu(fields, plan));
    if (keyword != "setting") continue;
    const std::string_view name = consume_token(fields, "\t");
    apply_setting(plan.settings, name, {fields, name, plan.toolkit});
  }
  if (plan.toolkit.targets.empty()) throw_corrupt_plan_error();
  return plan;
}

}  // namespace cuda_arch
