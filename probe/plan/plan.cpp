#include "probe/plan/plan.h"

#include "probe/base/error.h"
#include "probe/plan/gpu_image.h"

namespace cuda_arch {
namespace {

// In these presets, one cubin covers several compute capabilities.
bool is_in_compact_preset(const Gpu& gpu) {
  return gpu.origin == GpuOrigin::Portable || gpu.origin == GpuOrigin::Major;
}

// The cubin for 7.0 cannot use Turing's tensor cores, nor the cubin for 8.0 the doubled FP32 rate of 8.6.
bool benefits_from_exact_cubin(ComputeCapability cc) {
  return cc == ComputeCapability{7, 5} || cc == ComputeCapability{8, 6};
}

class Planner {
 public:
  Planner(const Toolkit& toolkit, const Settings& settings) : plan_{toolkit, settings} {}

  Plan build_plan(const Gpus& gpus) {
    for (const Gpu& gpu : merge_gpus(gpus)) {
      if (is_physical_gpu(gpu)) {
        add_physical_gpu(gpu);
      } else {
        add_group_member(gpu);
      }
    }
    if (plan_.gpus.empty()) {
      throw_error(ExitCode::Incompatible, skipped_gpu_errors_.empty() ? empty_group_error_ : skipped_gpu_errors_);
    }
    add_omission_notes();
    plan_.images = remove_conflicting_targets(plan_.images);
    if (plan_.settings.ptx) add_ptx_fallback(plan_);
    for (Gpu& gpu : plan_.gpus) gpu.image = find_usable_target(plan_.images, gpu, plan_.toolkit);
    add_old_driver_note();
    return plan_;
  }

 private:
  void add_physical_gpu(const Gpu& gpu) {
    const std::optional<ArchTarget> image =
        meets_minimum(gpu.cc, plan_.settings.minimum) ? select_target(plan_, gpu) : std::nullopt;
    if (!image) {
      const std::string error = explain_unsupported_gpu(plan_, gpu);
      if (gpu.origin != GpuOrigin::Detected || plan_.settings.strict) throw_error(ExitCode::Incompatible, error);
      append_list_item(skipped_gpu_errors_, "\n", {error});
      str_append(plan_.warnings, {"A GPU is skipped, and this build will not run on it. ", error, "\n"});
      return;
    }
    if (image->kind == ImageKind::Ptx && (gpu.requested.cubin || !gpu.requested.ptx)) {
      str_append(plan_.warnings, {"CUDA ", format_toolkit_version(plan_.toolkit), " has no cubin target for ",
                                  describe_gpu(gpu), ": the GPU uses ", format_nvcc_target(*image),
                                  " PTX, and JIT compilation slows the first launch.\n  ",
                                  suggest_newer_toolkit(plan_, get_first_cuda(gpu.cc)), "\n"});
    }
    add_gpu(gpu, *image);
    const char ptx_suffix =
        gpu.requested.suffix != 0 ? gpu.requested.suffix : get_required_suffix(plan_.settings.features, image->cc);
    if (gpu.requested.ptx) insert_target(plan_.images, {image->cc, ptx_suffix, ImageKind::Ptx});
  }

  // Adds a member of a range, a generation or a preset, or records why it is omitted.
  void add_group_member(const Gpu& gpu) {
    const ComputeCapability cc = get_toolkit_capability(plan_.toolkit, gpu.cc);
    const char required_suffix = get_required_suffix(plan_.settings.features, cc);
    const bool is_buildable = can_build(plan_.toolkit, {cc, required_suffix});
    if (!is_buildable || !meets_minimum(gpu.cc, plan_.settings.minimum)) {
      if (gpu.origin == GpuOrigin::Group || is_buildable) {
        append_list_item(is_buildable ? members_below_minimum_ : unbuildable_members_, ", ",
                         {format_version(gpu.cc), " (", gpu.name, ")"});
      }
      if (empty_group_error_.empty() || is_buildable) {
        empty_group_error_ =
            str_cat({"No GPU in \"", gpu.name, "\" is supported. ", explain_unsupported_gpu(plan_, gpu)});
      }
      return;
    }
    // A group lists a renumbered chip twice. Skip its old number, unless the toolkit uses that number.
    if (cc != gpu.cc && gpu.cc != get_current_capability(gpu.cc)) return;
    const bool is_portable = gpu.origin == GpuOrigin::Portable;
    ArchSet& preset_targets = is_portable ? portable_targets_ : all_major_targets_;
    const bool needs_exact_cubin =
        !is_in_compact_preset(gpu) || (is_portable && benefits_from_exact_cubin(cc)) || required_suffix != 0;
    const std::optional<ArchTarget> shared = needs_exact_cubin ? std::nullopt : find_best_target(preset_targets, cc);
    const ArchTarget image = shared ? *shared : apply_features(plan_, {cc}, cc);
    if (is_in_compact_preset(gpu)) insert_target(preset_targets, image);
    add_gpu(gpu, image);
  }

  void add_gpu(const Gpu& gpu, ArchTarget image) {
    const std::string error = explain_driver_incompatibility(plan_, gpu, image);
    if (!error.empty()) throw_error(ExitCode::Incompatible, error);
    insert_target(plan_.images, image);
    plan_.gpus.push_back(gpu);
  }

  void add_omission_notes() {
    if (!unbuildable_members_.empty()) {
      str_append(plan_.notes, {"Omitted, because CUDA ", format_toolkit_version(plan_.toolkit),
                               " cannot target them: ", unbuildable_members_, ".\n"});
    }
    if (plan_.settings.minimum && !members_below_minimum_.empty()) {
      str_append(plan_.notes, {"Omitted, below this project's minimum ", format_version(*plan_.settings.minimum), ": ",
                               members_below_minimum_, ".\n"});
    }
  }

  void add_old_driver_note() {
    if (!plan_.toolkit.version) return;
    const PtxVersion ptx = get_ptx_version(*plan_.toolkit.version);
    for (const Gpu& gpu : plan_.gpus) {
      if (driver_supports_ptx(gpu.driver.cuda, ptx)) continue;
      str_append(plan_.notes, {"With ", describe_driver(gpu.driver), " the cubins run, but CUDA ",
                               format_toolkit_version(plan_.toolkit), "'s PTX does not (error 222): it needs ",
                               format_driver_release(get_first_cuda_for_ptx(ptx)), ".\n"});
      return;
    }
  }

  Plan plan_;
  ArchSet portable_targets_;
  ArchSet all_major_targets_;
  std::string unbuildable_members_;
  std::string members_below_minimum_;
  // If no GPU is planned, the error message is the first of these two that is not empty.
  std::string skipped_gpu_errors_;
  std::string empty_group_error_;
};

}  // namespace

std::string format_toolkit_version(const Toolkit& toolkit) {
  return format_version(toolkit.version ? *toolkit.version : CudaVersion());
}

std::string format_toolkit_and_driver(const Plan& plan, const Gpu& gpu) {
  const std::optional<CudaVersion> cuda = plan.toolkit.version;
  return str_cat({"toolkit: ", cuda ? str_cat({"CUDA ", format_version(*cuda)}) : "not known to CMake", ", with ",
                  describe_driver(gpu.driver)});
}

void add_ptx_fallback(Plan& plan) {
  const ArchSet planned = plan.images;
  const auto add_ptx = [&](ComputeCapability cc) {
    if (const auto ptx = find_ptx_fallback(planned, cc, plan.settings.features)) insert_target(plan.images, *ptx);
  };
  for (const Architecture& architecture : kArchitectures) {
    if (plan.settings.platform != Platform::Aarch64 && is_jetson(architecture.cc)) continue;
    const std::optional<ArchTarget> best = find_best_target(planned, architecture.cc);
    if (!best || (best->kind == ImageKind::Ptx && best->suffix == 0)) add_ptx(architecture.cc);
  }
  add_ptx(kFutureGpu);
}

ArchSet remove_conflicting_targets(const ArchSet& images) {
  ArchSet result;
  for (const ArchTarget image : images) {
    const bool is_baseline_cubin = image.kind == ImageKind::Cubin && image.suffix == 0;
    if (!is_baseline_cubin || !contains_target(images, {image.cc, 'f'})) insert_target(result, image);
  }
  return result;
}

std::optional<ArchTarget> find_usable_target(const ArchSet& images, const Gpu& gpu, const Toolkit& toolkit) {
  const std::optional<ArchTarget> image = find_best_target(images, gpu.cc, gpu.driver.cuda, toolkit.version);
  if (!image || image->kind == ImageKind::Cubin || !toolkit.version) return image;
  return driver_supports_ptx(gpu.driver.cuda, get_ptx_version(*toolkit.version)) ? image : std::nullopt;
}

Plan make_plan(const Gpus& gpus, const Toolkit& toolkit, const Settings& settings) {
  return Planner(toolkit, settings).build_plan(gpus);
}

}  // namespace cuda_arch
