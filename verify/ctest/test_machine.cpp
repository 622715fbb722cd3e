#include "verify/ctest/test_machine.h"

#include "probe/base/file.h"
#include "probe/plan/gpu_image.h"

namespace cuda_arch {
namespace {

bool is_strict(const BuiltTarget& built) {
  constexpr const char* kName = "AUTO_ARCH_STRICT";
  Settings runner_settings;
  apply_setting(runner_settings, kName, {get_environment(kName), kName, built.plan.toolkit});
  return built.plan.settings.strict || runner_settings.strict;
}

// Returns true if the version of `toolkit` is unknown.
bool is_driver_compatible(const Gpu& gpu, const Toolkit& toolkit) {
  return !toolkit.version || driver_supports_toolkit(gpu.driver.cuda, *toolkit.version);
}

// Whether `plan` was made for the compute capability of `gpu`.
bool is_gpu_planned(const Plan& plan, const Gpu& gpu) {
  bool is_architecture_list = plan.gpus.empty();
  for (const Gpu& planned : plan.gpus) {
    if (is_same_chip(planned.cc, gpu.cc)) return true;
    is_architecture_list = is_architecture_list || (plan.is_user_specified && !is_physical_gpu(planned));
  }
  // An architecture list names no GPUs, so every compatible GPU counts as planned.
  return is_architecture_list &&
         (plan.images.empty() ||
          find_best_target(plan.images, gpu.cc, gpu.driver.cuda, plan.toolkit.version).has_value());
}

}  // namespace

void print_line(StrCatArgs line) {
  std::printf("%s\n", str_cat(line).c_str());
  std::fflush(stdout);
}

TestResult skip_test(StrCatArgs reason) {
  print_line({"Skipped: ", str_cat(reason)});
  return kSkipped;
}

TestResult report_no_gpu(const BuiltTarget& built, std::string_view reason) {
  if (!is_strict(built)) return skip_test({"no GPU to run on: ", reason, "."});
  print_line({"No GPU to run on, and AUTO_ARCH_STRICT is on: ", reason, "."});
  return kFailed;
}

Detection detect_visible_gpus(const BuiltTarget& built) {
  const ProjectFile& project = built.tree.project();
  if (project.get_value("cross") != "1")
    return detect_gpus(DetectionScope::Visible, built.plan.settings.timeout_seconds);
  Detection detection;
  detection.problem = "the build is cross-compiled; run CMakeFiles/CudaArchAuto/cuda_arch_launch on the target";
  return detection;
}

bool check_unreadable_gpu(const BuiltTarget& built, const Detection& detection) {
  if (detection.problem.empty()) return true;
  print_line({"A GPU could not be read, and is not tested: ", detection.problem, "."});
  return !is_strict(built);
}

bool report_device_result(const Gpu& gpu, const ProcessResult& child) {
  std::string output = str_cat({trim_whitespace(child.output)});
  if (child.termination == ProcessResult::TimedOut)
    append_list_item(output, "; ", {"timed out after ", kDeviceTimeoutSeconds, " s"});
  if (child.termination == ProcessResult::Crashed) append_list_item(output, "; ", {"crashed with signal ", child.code});
  if (child.termination == ProcessResult::NotStarted)
    output = "the test executable could not be started; build the project first";
  print_line({"GPU ", gpu.ordinal, ", ", describe_gpu(gpu), ": ", output});
  return child.termination == ProcessResult::Exited && (child.code == kPassed || child.code == kSkipped);
}

bool can_run_images(const ArchSet& images, const Gpu& gpu, const Toolkit& toolkit) {
  return is_driver_compatible(gpu, toolkit) && find_usable_target(images, gpu, toolkit).has_value();
}

std::string format_rebuild_fix(const Plan& plan, const Gpu& gpu) {
  const std::optional<ArchTarget> image = select_target(plan, gpu);
  if (!image) return explain_unsupported_gpu(plan, gpu);
  std::string problem = explain_driver_incompatibility(plan, gpu, *image);
  if (!problem.empty()) return problem;
  if (plan.is_user_specified) {
    return str_cat({"Add ", format_cmake_target(*image),
                    " to CMAKE_CUDA_ARCHITECTURES, or remove that list so that the plan selects the architectures."});
  }
  return plan.is_for_other_machines
             ? str_cat({"Add ", format_version(gpu.cc), " to AUTO_ARCH_GPUS or its fleet file, and build again."})
             : str_cat({"Run CMake again on this machine, and build again."});
}

std::string explain_machine_mismatch(const BuiltTarget& built, const Gpus& local_gpus, const ArchSet& images) {
  const Plan& plan = built.plan;
  std::string problems;
  bool has_compatible_gpu = false;
  for (const Gpu& gpu : merge_gpus(local_gpus)) {
    const bool is_driver_too_old = !is_driver_compatible(gpu, plan.toolkit);
    const bool is_compatible = can_run_images(images, gpu, plan.toolkit);
    has_compatible_gpu = has_compatible_gpu || is_compatible;
    if (is_compatible && is_gpu_planned(plan, gpu)) continue;
    const char* cause = "has no image in this build (error 209: no kernel image is available)";
    if (find_best_target(images, gpu.cc, gpu.driver.cuda).has_value())
      cause = "has a driver too old for this build's PTX (error 222)";
    if (is_driver_too_old) cause = "has a driver too old for this build (error 35)";
    if (is_compatible) cause = "is not a GPU that this build was planned for";
    str_append(problems,
               {describe_gpu(gpu), ", in this machine with ", describe_driver(gpu.driver), ", ", cause,
                ".\n  planned for: ", format_gpus(plan.gpus), "\n  images: ", format_cmake_targets(images), " (CUDA ",
                format_toolkit_version(plan.toolkit), ")\n  ", format_rebuild_fix(plan, gpu), "\n"});
  }
  if (is_strict(built) || (!has_compatible_gpu && !plan.is_for_other_machines)) return problems;
  // A build for other machines still fails on a planned GPU whose driver is older than the planned driver.
  for (const Gpu& gpu : local_gpus) {
    if (!has_compatible_gpu && !plan.is_disabled && is_gpu_planned(plan, gpu)) return problems;
  }
  return {};
}

}  // namespace cuda_arch
