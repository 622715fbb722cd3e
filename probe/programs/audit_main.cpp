// cuda-arch-audit REQUEST: the CMake module's operations on targets and flags. The request's `command` is one of:
//   audit       Check the targets that override the plan.
//   narrow      Restrict the plan for one target.
//   strip       Remove the architecture flags from a string.
//   capability  Validate a compute capability.
//   replace     Combine an injected plan with a project's architecture list or flags.
//   served      Fail if a project's architecture-specific lists do not support a planned physical GPU.
//   spell       Format the plan for a project's architecture variable.

#include "probe/audit/audit.h"
#include "probe/audit/flags.h"
#include "probe/audit/inject.h"
#include "probe/audit/target_overrides.h"
#include "probe/base/error.h"
#include "probe/base/file.h"
#include "probe/base/records.h"
#include "probe/plan/plan_format.h"
#include "probe/plan/project_format.h"
#include "probe/plan/restriction.h"
#include "probe/plan/stored_plan.h"
#include "probe/plan/user_list.h"
#include "probe/programs/response.h"

namespace cuda_arch {
namespace {

// The response `changes` has a line for each overridden target: its name, architectures and options, separated by tabs.
void run_audit_command(const ProjectFile& project) {
  AuditResult audit;
  std::string changes;
  std::map<std::string_view, ArchSet> parent_targets;
  bool has_parent_targets = false;
  for (const OverridingTarget& overriding : read_overriding_targets(project)) {
    const Target& target = overriding.target;
    if (target.ignored) continue;
    const Plan plan = project.get_target_plan(target);
    TargetOverride target_override;
    if (overriding.uses_plan && overriding.separable && target.restricted_plan.empty()) {
      if (!has_parent_targets) parent_targets = collect_parent_targets(project, plan.toolkit);
      has_parent_targets = true;
      target_override = extend_plan(plan, parent_targets[target.name]);
    }
    if (overriding.uses_plan && overriding.device_lto && !plan.is_user_specified && !plan.toolkit.clang) {
      Plan extended = plan;
      if (!target_override.architectures.empty()) extended.images = target_override.architectures;
      target_override = make_device_lto_override(extended);
    }
    if (overriding.uses_plan && requires_single_architecture(overriding)) {
      target_override = select_single_architecture(overriding, plan, audit);
    } else {
      audit_target(project, overriding, plan, audit);
    }
    if (target_override.architectures.empty()) continue;
    str_append(changes, {target.name, "\t", format_cmake_targets(target_override.architectures, ","), "\t",
                         format_gencode_flags(target_override.ptx_by_flag, " "), "\n"});
  }
  if (!audit.errors.empty()) throw_error(ExitCode::Incompatible, audit.errors.format_messages());
  print_response("warnings", audit.warnings.format_messages());
  print_response("changes", changes);
}

// Parses `text`, an argument of the CMake keyword `keyword`. The request's `form` is the signature to show in an error.
ArchTarget parse_architecture_argument(std::string_view request, std::string_view keyword, std::string_view text,
                                       const Toolkit& toolkit) {
  const std::optional<ArchSpec> spec = parse_arch_spec(text);
  if (!spec || (find_architecture(spec->cc) == nullptr && !can_build(toolkit, {spec->cc})) ||
      !is_suffix_supported(spec->cc, spec->suffix)) {
    throw_error(ExitCode::BadInput, {keyword, " \"", sanitize_for_terminal(text),
                                     "\" is not an architecture such as 8.0, 86 or 90a. The form is:\n  ",
                                     get_record_value(request, "form")});
  }
  return {spec->cc, spec->suffix};
}

void run_restrict_command(std::string_view request) {
  Plan plan = deserialize_plan(get_record_value(request, "plan"));
  if (plan.is_disabled) plan = make_plan_from_target_list(plan, get_record_value(request, "list"));
  const std::string_view minimum = get_record_value(request, "minimum");
  const std::string_view maximum = get_record_value(request, "maximum");
  Restriction restriction;
  restriction.features = get_record_value(request, "features");
  if (!minimum.empty()) restriction.minimum = parse_architecture_argument(request, "MINIMUM", minimum, plan.toolkit).cc;
  if (!maximum.empty()) restriction.maximum = parse_architecture_argument(request, "MAXIMUM", maximum, plan.toolkit).cc;
  for (std::string_view only = get_record_value(request, "only"); !only.empty();) {
    insert_target(restriction.only,
                  parse_architecture_argument(request, "ONLY", consume_token(only, ";"), plan.toolkit));
  }
  if (restriction.minimum && *restriction.minimum > restriction.maximum) {
    throw_error(ExitCode::BadInput, {"MAXIMUM ", maximum, " is below MINIMUM ", minimum, ". The form is:\n  ",
                                     get_record_value(request, "form")});
  }
  if (Features features; !parse_features(restriction.features, features)) {
    throw_error(ExitCode::BadInput, {"FEATURES \"", sanitize_for_terminal(restriction.features), "\" is not ",
                                     kFeatureSyntax, ". The form is:\n  ", get_record_value(request, "form")});
  }
  if (plan.gpus.empty()) {
    throw_error(ExitCode::BadInput,
                {"There is no list to restrict: CUDA_ARCHITECTURES is OFF or native, and no GPU is planned.\n",
                 "  Specify a list (-DCMAKE_CUDA_ARCHITECTURES=80), or turn AUTO_ARCH on."});
  }
  Plan restricted = restrict_plan(plan, restriction);
  restricted.images = get_built_targets(restricted.images, plan.toolkit);
  print_response("architectures", format_cmake_architectures(restricted.images, plan.toolkit));
  print_response("clang_flags", format_clang_ptx_flags(restricted.images, plan.toolkit, " "));
  print_response("plan", serialize_plan(restricted));
  print_response("why", str_cat({"with CUDA ", format_toolkit_version(plan.toolkit),
                                 ", its code supports none of the planned GPUs: ", format_gpus(plan.gpus)}));
}

void run_strip_command(std::string_view request) {
  const ArchFlags flags = parse_arch_flags(
      get_record_value(request, "text"),
      get_record_value(request, "scope") == "ALL" ? SuffixedTargets::Include : SuffixedTargets::Exclude);
  print_response("text", flags.other_text);
  print_response("removed", flags.flag_text);
  print_response("list", format_cmake_targets(flags.images));
}

// `format` is FindCUDA's output format for a source file. A PTX or cubin file contains only one image.
std::string format_find_cuda_flags(const Plan& plan, std::string_view format) {
  if (format != "PTX" && format != "CUBIN") return format_nvcc_flags(plan, ";");
  const std::optional<ArchTarget> image = find_single_target(plan, format == "PTX" ? ImageKind::Ptx : ImageKind::Cubin);
  if (!image) {
    throw_error(ExitCode::Incompatible,
                {"The project emits a ", to_lower(format), " file, and no single architecture supports ",
                 format_gpus(plan.gpus),
                 ".\n  Name one GPU, and make a build for each: -DAUTO_ARCH_GPUS=", format_version(plan.images[0].cc)});
  }
  return format_gencode_flags({*image}, ";");
}

void run_replace_command(std::string_view request) {
  const Plan plan = deserialize_plan(get_record_value(request, "plan"));
  const std::string_view list = get_record_value(request, "list");
  ArchSet project_targets = parse_arch_flags(get_record_value(request, "flags")).images;
  for (const ArchTarget image : parse_free_form_list(list)) insert_target(project_targets, image);
  if (is_one_of(list, "native all all-major")) project_targets.clear();
  const Plan injected = make_injected_plan(plan, project_targets);
  const bool equals_plan = injected.images == plan.images;
  const std::string architectures = equals_plan ? str_cat({get_record_value(request, "planned")})
                                                : format_cmake_architectures(injected.images, plan.toolkit);
  const bool keeps_specific_list = is_architecture_specific(project_targets) && !equals_plan;
  print_response("particular", keeps_specific_list ? "1" : "0");
  print_response("changed", project_targets != injected.images && !list.empty() ? "1" : "0");
  print_response("foreign", has_unplanned_target(plan, project_targets) ? "1" : "0");
  print_response("architectures", architectures);
  // A list without -real or -virtual keeps that form, because the project may derive flags and macros from it.
  print_response("alike", project_targets.empty() ? list
                          : contains(list, "-")   ? std::string_view(architectures)
                                                  : std::string_view(format_bare_architectures(injected.images)));
  print_response("plan", equals_plan || injected.gpus.empty() ? "" : serialize_plan(injected));
  print_response("flags",
                 keeps_specific_list ? "" : format_find_cuda_flags(injected, get_record_value(request, "format")));
}

void run_support_check_command(std::string_view request) {
  Plan plan = deserialize_plan(get_record_value(request, "plan"));
  plan.images = parse_free_form_list(get_record_value(request, "list"));
  for (const Gpu& gpu : plan.gpus) require_supported_gpu(plan, {gpu}, "the project's list");
  print_response("served", "1");
}

void run_format_command(std::string_view request) {
  const Plan plan = deserialize_plan(get_record_value(request, "plan"));
  print_response("value", format_for_project(plan, get_record_value(request, "spelling")));
}

void run_capability_command(std::string_view request) {
  const ArchTarget minimum =
      parse_architecture_argument(request, "MINIMUM", get_record_value(request, "minimum"), make_newest_toolkit());
  print_response("cc", format_arch_number({minimum.cc}));
}

int handle_audit_request(int argc, char** argv) {
  if (argc != 2) throw_error(ExitCode::BadInput, "This program is run by the CMake module.");
  const std::string request = read_text_file(argv[1]);
  const std::string_view command = get_record_value(request, "command");
  if (command == "audit") run_audit_command(ProjectFile(request));
  if (command == "narrow") run_restrict_command(request);
  if (command == "strip") run_strip_command(request);
  if (command == "replace") run_replace_command(request);
  if (command == "served") run_support_check_command(request);
  if (command == "spell") run_format_command(request);
  if (command == "capability") run_capability_command(request);
  return 0;
}

}  // namespace
}  // namespace cuda_arch

int main(int argc, char** argv) { return cuda_arch::run_main(cuda_arch::handle_audit_request, argc, argv); }
