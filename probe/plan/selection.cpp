#include "probe/plan/selection.h"

#include "probe/base/error.h"
#include "probe/detect/gpu_detection.h"
#include "probe/plan/gpu_image.h"

namespace cuda_arch {
namespace {

// Returns the reason for omitting a list item that ends in `?`, or an empty string. `make_plan` omits the unsupported
// members of groups.
std::string explain_omitted_gpu(const Gpu& gpu, const Settings& settings, const Toolkit& toolkit) {
  if (!gpu.optional || !is_physical_gpu(gpu)) return {};
  if (settings.minimum && !meets_minimum(gpu.cc, settings.minimum)) {
    return str_cat({"this project's minimum is ", format_version(*settings.minimum)});
  }
  const ArchTarget target{get_toolkit_capability(toolkit, gpu.cc), get_requested_suffix(gpu, settings.features)};
  if (!toolkit.version || can_build(toolkit, target)) return {};
  return str_cat({"CUDA ", format_toolkit_version(toolkit), " has no target ", format_nvcc_target(target)});
}

void add_listed_gpus(Selection& selection, const GpuList& list, const Settings& settings, const Toolkit& toolkit) {
  for (const Gpu& gpu : list.gpus) {
    if (const std::string reason = explain_omitted_gpu(gpu, settings, toolkit); !reason.empty()) {
      str_append(selection.notes, {"Omitted ", describe_gpu(gpu), ": ", reason, ".\n"});
      continue;
    }
    selection.gpus.push_back(gpu);
    // Without runner labels, `merge_gpus` merges equal GPUs of different runners.
    selection.gpus.back().runner.clear();
  }
  if (!list.files.empty()) append_list_item(selection.files, "\n", {list.files});
  if (selection.gpus.empty() && !list.detect && !list.visible) {
    throw_error(ExitCode::Incompatible, {"No GPU in the list is supported.\n", selection.notes,
                                         "  Use another toolkit, or build for other GPUs: ",
                                         format_setting_option(settings, "AUTO_ARCH_GPUS"), "portable"});
  }
}

void add_detected_gpus(Selection& selection, const Gpus& gpus) {
  for (const Gpu& gpu : gpus) selection.gpus.push_back(gpu);
}

void run_detection(Selection& selection, DetectionScope scope, const Settings& settings) {
  const Detection detection = detect_gpus(scope, settings.timeout_seconds);
  selection.detected = merge_gpus(detection.gpus);
  add_detected_gpus(selection, selection.detected);
  if (detection.gpus.empty()) {
    selection.no_gpu_reason = detection.problem;
  } else if (!detection.problem.empty()) {
    const std::string message =
        str_cat({"A GPU could not be read, so the plan may not support it: ", detection.problem, "."});
    if (settings.strict) throw_error(ExitCode::Incompatible, message);
    str_append(selection.warnings, {message, "\n"});
  }
}

}  // namespace

std::string serialize_gpus(const Gpus& gpus) {
  std::string text;
  for (const Gpu& gpu : gpus) str_append(text, {to_arch_number(gpu.cc), "\t", gpu.driver.text, "\t", gpu.name, "\n"});
  return text;
}

Gpus deserialize_gpus(std::string_view text) {
  Gpus gpus;
  while (!text.empty()) {
    std::string_view line = consume_line(text);
    const int arch_number = parse_int(consume_token(line, "\t"));
    if (arch_number <= 0) continue;
    Gpu gpu{{}, from_arch_number(arch_number), GpuOrigin::Detected};
    gpu.driver = parse_driver(consume_token(line, "\t"));
    gpu.name = line;
    gpus.push_back(gpu);
  }
  return gpus;
}

ListContext make_list_context(const Settings& settings, const Toolkit& toolkit) {
  return {toolkit, settings.platform, settings.driver};
}

Selection select_gpus(const Settings& settings, const Toolkit& toolkit, const SelectionContext& context) {
  ListContext list_context = make_list_context(settings, toolkit);
  list_context.directory = context.directory;
  list_context.files = context.files;
  Selection selection;
  const GpuList list = parse_gpu_list(settings.gpus, list_context);
  add_listed_gpus(selection, list, settings, toolkit);
  selection.is_for_other_machines = !list.detect && !list.visible;
  selection.source = str_cat({"GPU list \"", sanitize_for_terminal(trim_whitespace(settings.gpus)), "\""});
  if (selection.is_for_other_machines) return selection;

  if (context.is_cross_compiling) {
    selection.no_gpu_reason = "cross-compiling";
  } else if (!context.detected.empty()) {
    add_detected_gpus(selection, context.detected);
  } else {
    run_detection(selection, list.detect ? DetectionScope::Installed : DetectionScope::Visible, settings);
  }
  if (selection.no_gpu_reason.empty()) {
    if (list.gpus.empty()) selection.source = "detected";
    return selection;
  }
  if (settings.strict) {
    throw_error(ExitCode::Incompatible,
                {"No GPU was found, and AUTO_ARCH_STRICT is on: ", selection.no_gpu_reason, ".\n  toolkit: CUDA ",
                 format_toolkit_version(toolkit), "\n  Fix GPU detection on this machine, or name the GPUs to build ",
                 "for: ", format_setting_option(settings, "AUTO_ARCH_GPUS"), "H100"});
  }
  if (!context.saved.empty() && !context.is_cross_compiling) {
    add_detected_gpus(selection, context.saved);
    selection.source = "GPUs saved by an earlier configure";
  } else if (context.has_fallback) {
    const GpuList fallback = parse_gpu_list(settings.if_no_gpu, list_context);
    if (fallback.detect || fallback.visible) {
      throw_error(ExitCode::BadInput,
                  {"AUTO_ARCH_IF_NO_GPU cannot be \"", sanitize_for_terminal(settings.if_no_gpu),
                   "\": no GPU was found (", selection.no_gpu_reason, ").\n  Use portable, or name the GPUs."});
    }
    add_listed_gpus(selection, fallback, settings, toolkit);
    selection.source = str_cat({"no GPU, so \"", sanitize_for_terminal(trim_whitespace(settings.if_no_gpu)), "\""});
  }
  return selection;
}

}  // namespace cuda_arch
