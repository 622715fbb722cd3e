#include "probe/programs/probe.h"

#include "probe/base/error.h"
#include "probe/base/records.h"
#include "probe/detect/compiler.h"
#include "probe/detect/gpu_detection.h"
#include "probe/plan/compression.h"
#include "probe/plan/plan_format.h"
#include "probe/plan/selection.h"
#include "probe/plan/stored_plan.h"
#include "probe/plan/torch_list.h"
#include "probe/plan/user_list.h"
#include "probe/programs/response.h"

namespace cuda_arch {
namespace {

// An architecture list that was set before the module ran.
struct ExistingList {
  std::string list;  ///< Empty if there is none.
  std::string_view source;
  bool is_owner_known = true;
  bool is_default = false;  ///< The list equals CMake's default. `list` is then empty.
  bool is_project_variable = false;
  std::string gpus{};  ///< The equivalent GPU list, for a keyword such as `native`. `list` is then empty.
};

struct ProbeResult {
  Selection selection;
  Plan plan;
  std::string architectures;  ///< The value for CMAKE_CUDA_ARCHITECTURES.
  std::string origin;         ///< Describes the origin of `architectures`, for the summary.
};

// Returns the GPU list for a keyword of CMake, rapids-cmake or FindCUDA, and otherwise an empty string.
std::string translate_arch_keyword(std::string_view keyword) {
  if (is_one_of(to_lower(keyword), "native auto")) return "detect";
  return is_one_of(to_lower(keyword), "rapids common") ? "portable" : "";
}

ExistingList read_existing_list(std::string_view request, const Toolkit& toolkit) {
  const std::string_view owner = get_record_value(request, "owner");
  ExistingList existing{str_cat({get_record_value(request, "own_list")}), get_record_value(request, "own_source")};
  existing.is_owner_known = owner != "unknown" && owner != "maybe_cmake";
  existing.is_default =
      owner == "maybe_cmake" && parse_int(existing.list) == to_arch_number(get_default_target(toolkit));
  existing.is_project_variable = owner == "variable";
  existing.gpus = translate_arch_keyword(existing.list);
  if (existing.is_project_variable && existing.gpus.empty()) {
    const ArchSet images = parse_free_form_list(existing.list);
    // A value without architecture numbers, such as `Ampere`, is a GPU list. Kokkos options may name only CPUs.
    if (images.empty() && !starts_with(existing.list, "Kokkos_")) existing.gpus = existing.list;
    existing.list = format_cmake_architectures(images, toolkit);
  }
  if (existing.is_default || !existing.gpus.empty()) existing.list.clear();
  return existing;
}

Settings read_settings(std::string_view request, const Toolkit& toolkit) {
  Settings settings;
  settings.caller = Caller::CMake;
  if (is_one_of(to_lower(get_record_value(request, "processor")), "aarch64 arm64"))
    settings.platform = Platform::Aarch64;
  for (const Setting* setting = kSettings; setting->name != nullptr; ++setting) {
    apply_setting(settings, setting->name, {get_record_value(request, setting->name), setting->name, toolkit});
  }
  return settings;
}

SelectionContext read_selection_context(std::string_view request) {
  SelectionContext context;
  context.directory = get_record_value(request, "folder");
  context.is_cross_compiling = get_record_flag(request, "cross");
  context.saved = deserialize_gpus(get_record_value(request, "remembered"));
  return context;
}

// A user-specified list is checked only against detected or named GPUs, so AUTO_ARCH_IF_NO_GPU does not apply.
Selection select_gpus_to_check(std::string_view request, const Plan& base_plan) {
  SelectionContext context = read_selection_context(request);
  context.has_fallback = false;
  return select_gpus(base_plan.settings, base_plan.toolkit, context);
}

ProbeResult make_automatic_result(std::string_view request, const Plan& base_plan) {
  ProbeResult result;
  result.selection = select_gpus(base_plan.settings, base_plan.toolkit, read_selection_context(request));
  result.plan = make_plan(result.selection.gpus, base_plan.toolkit, base_plan.settings);
  result.plan.images = get_built_targets(result.plan.images, base_plan.toolkit);
  result.architectures = format_cmake_architectures(result.plan.images, base_plan.toolkit);
  result.origin = result.selection.source;
  return result;
}

// Without a literal list, flags or prebuilt code determine the images. The plan has only the GPUs to check.
ProbeResult make_gpus_only_result(std::string_view request, const Plan& base_plan, std::string_view source) {
  ProbeResult result{select_gpus_to_check(request, base_plan), base_plan, "OFF", str_cat({"kept from ", source})};
  result.plan.is_user_specified = true;
  for (const Gpu& gpu : result.selection.gpus) {
    const bool is_buildable_member = gpu.origin == GpuOrigin::Group && can_build(base_plan.toolkit, {gpu.cc});
    if (is_physical_gpu(gpu) || is_buildable_member) result.plan.gpus.push_back(gpu);
  }
  return result;
}

ProbeResult make_existing_list_result(std::string_view request, const Plan& base_plan, const ExistingList& existing) {
  const Toolkit& toolkit = base_plan.toolkit;
  const ArchSet images = parse_cmake_list(existing.list, existing.source, toolkit);
  if (!existing.is_owner_known && complete_user_list(images, {}, toolkit, base_plan.settings).empty()) {
    ProbeResult result = make_automatic_result(request, base_plan);
    str_append(result.plan.notes,
               {"The cached CMAKE_CUDA_ARCHITECTURES (", existing.list, ") cannot be built, and is replaced.\n"});
    return result;
  }
  ProbeResult result{
      select_gpus_to_check(request, base_plan), {}, existing.list, str_cat({"kept from ", existing.source})};
  const Gpus& gpus = result.selection.gpus;
  const ArchSet completed =
      existing.is_owner_known ? images : complete_user_list(images, gpus, toolkit, base_plan.settings);
  result.plan = make_plan_from_user_list(completed, existing.source, gpus, toolkit, base_plan.settings);
  if (existing.is_project_variable) require_supported_gpu(result.plan, gpus, existing.source);
  if (completed != images) {
    result.architectures = format_cmake_architectures(completed, toolkit);
    result.origin = str_cat({"adapted from ", existing.source});
  }
  if (!existing.is_owner_known) {
    str_append(result.plan.notes,
               {"The cached list (", existing.list,
                ") may be yours or the project's, so it is kept. Unbuildable entries are removed, ",
                "and missing ones are added.\nTo use only the plan, remove the project's set(... CACHE) and pass ",
                "-UCMAKE_CUDA_ARCHITECTURES.\n"});
  }
  for (Gpu& gpu : result.plan.gpus) {
    // CMake's `all` and `all-major` are presets, so a target that lacks one of their members gets only a warning.
    if (gpu.origin == GpuOrigin::Listed && starts_with(existing.list, "all")) gpu.origin = GpuOrigin::All;
  }
  return result;
}

bool are_all_gpus_detected(const Gpus& gpus) {
  for (const Gpu& gpu : gpus) {
    if (gpu.origin != GpuOrigin::Detected) return false;
  }
  return !gpus.empty();
}

std::string format_unused_setting_notes(const ProbeResult& result) {
  std::string notes;
  for (const char* name : {"AUTO_ARCH_IF_NO_GPU", "AUTO_ARCH_FEATURES", "AUTO_ARCH_PTX"}) {
    if (!result.plan.is_user_specified || get_setting_text(result.plan.settings, name).empty()) continue;
    str_append(notes, {name, " has no effect on a user-specified list.\n"});
  }
  if (are_all_gpus_detected(result.selection.gpus) &&
      !get_setting_text(result.plan.settings, "AUTO_ARCH_DRIVER").empty()) {
    str_append(notes, {"AUTO_ARCH_DRIVER has no effect on detected GPUs, which have this machine's driver.\n"});
  }
  return notes;
}

std::string format_wheel_note(std::string_view request, const ProbeResult& result) {
  if (!get_record_flag(request, "wheel") || result.plan.is_user_specified ||
      !are_all_gpus_detected(result.selection.gpus))
    return {};
  return "This wheel is for this machine's GPUs only, and may not run elsewhere. To publish it, set "
         "AUTO_ARCH_GPUS=portable.\n";
}

void print_probe_result(std::string_view request, ProbeResult result) {
  const Selection& selection = result.selection;
  Plan& plan = result.plan;
  plan.is_for_other_machines = selection.is_for_other_machines;
  print_response("architectures", result.architectures);
  print_response("compiler", plan.toolkit.compiler);
  print_response("clang_flags", format_clang_ptx_flags(plan.images, plan.toolkit, " "));
  print_response("compression", format_compression_flags(plan, " "));
  print_response("gencode", format_nvcc_flags(plan, ";"));
  print_response("capabilities", format_capability_numbers(plan.images));
  print_response("lowest", plan.images.empty() ? "" : format_arch_number({plan.images[0].cc}));
  print_response("highest", plan.images.empty() ? "" : format_arch_number({plan.images.back().cc}));
  print_response("compiler_flags", format_compiler_flags(plan));
  const TorchList torch = plan.images.empty() ? TorchList() : make_torch_list(plan);
  print_response("torch", torch.list);
  print_response("torch_problem", torch.problem);
  print_response("json", format_plan_json(plan));
  print_response("plan", serialize_plan(plan));
  print_response("gpus", format_gpus(plan.gpus));
  print_response("files", selection.files);
  print_response("detected", serialize_gpus(selection.detected));
  print_response("warnings", str_cat({selection.warnings, plan.warnings}));
  print_response(
      "summary",
      str_cat({result.architectures, " (CUDA ", format_toolkit_version(plan.toolkit), "; ", result.origin, ")\n",
               selection.no_gpu_reason.empty() ? "" : str_cat({"No GPU found: ", selection.no_gpu_reason, ".\n"}),
               plan.images.empty() ? "" : format_plan_summary(plan), selection.notes,
               format_unused_setting_notes(result), format_wheel_note(request, result)}));
}

// The request's `command` is one of:
//   plan  Select the architectures. If no compiler is found, the response has only an empty `compiler`.
//   gpus  Select only the GPUs, for a project that uses no CUDA compiler.
//   off   For AUTO_ARCH=OFF: return only the toolkit, and the flags for `own_list`.
int handle_probe_request(int argc, char** argv) {
  if (argc == 1) return 0;  // The module tests whether a prebuilt probe runs on this machine.
  const std::string request = read_text_file(argv[1]);
  const std::string_view command = get_record_value(request, "command");
  std::string compiler = str_cat({get_record_value(request, "compiler")});
  if (compiler.empty() && command != "gpus") compiler = find_nvcc();
  if (compiler.empty() && command == "plan") {
    print_response("compiler", "");
    return 0;
  }
  const std::string ptxas = str_cat({get_record_value(request, "ptxas")});
  Plan base_plan;
  base_plan.toolkit = compiler.empty() ? make_unknown_toolkit()
                      : ptxas.empty()  ? query_nvcc(compiler)
                                       : query_clang(compiler, ptxas);
  base_plan.settings = read_settings(request, base_plan.toolkit);
  const ExistingList existing = read_existing_list(request, base_plan.toolkit);
  if (!existing.gpus.empty()) {
    const std::string_view named = get_setting_text(base_plan.settings, "AUTO_ARCH_GPUS");
    base_plan.settings.gpus = named.empty() ? existing.gpus : str_cat({existing.gpus, ";", named});
  }
  print_response("is_default", existing.is_default ? "1" : "0");
  if (command == "off") {
    base_plan.is_user_specified = base_plan.is_for_other_machines = base_plan.is_disabled = true;
    print_response("plan", serialize_plan(base_plan));
    print_response("compiler", compiler);
    print_response("compiler_flags", format_compiler_flags(make_plan_from_target_list(base_plan, existing.list)));
  } else if (command == "plan" && existing.list.empty()) {
    print_probe_result(request, make_automatic_result(request, base_plan));
  } else if (command == "plan" && is_literal_list(existing.list)) {
    print_probe_result(request, make_existing_list_result(request, base_plan, existing));
  } else {
    print_probe_result(request, make_gpus_only_result(request, base_plan, existing.source));
  }
  return 0;
}

}  // namespace

int run_probe(int argc, char** argv) {
  handle_driver_query(argc, argv);
  return run_main(handle_probe_request, argc, argv);
}

}  // namespace cuda_arch
