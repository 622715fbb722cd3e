#include "probe/detect/compiler.h"

#include "probe/base/error.h"
#include "probe/base/file.h"
#include "probe/base/system.h"
#include "probe/cuda/version.h"

namespace cuda_arch {
namespace {

std::string get_compiler_output(std::initializer_list<const char*> command) {
  constexpr int kTimeoutSeconds = 60;
  const ProcessResult result = run_program(command, kTimeoutSeconds);
  if (result.termination != ProcessResult::Exited || result.code != 0) {
    throw_error(
        ExitCode::BadInput,
        {"Cannot query the targets of ", *command.begin(), ": ",
         result.termination == ProcessResult::NotStarted ? "the process cannot be started" : "the process failed",
         ".\n  ", sanitize_for_terminal(trim_whitespace(result.output)), result.output.empty() ? "" : "\n  ",
         "Specify a working CUDA compiler, or put nvcc on PATH."});
  }
  return result.output;
}

// Returns the target of each token `sm_NN`, `sm_NNa` or `sm_NNf` that directly follows `prefix` in `help`.
ArchSet parse_help_targets(std::string_view help, std::string_view prefix) {
  const std::string marker = str_cat({prefix, "sm_"});
  ArchSet targets;
  for (size_t offset = help.find(marker); offset != std::string_view::npos; offset = help.find(marker)) {
    help.remove_prefix(offset + prefix.size());
    const std::optional<ArchSpec> spec = parse_arch_spec(consume_token(help, "' \r\n"));
    if (spec) insert_target(targets, {spec->cc, spec->suffix});
  }
  return targets;
}

}  // namespace

std::string find_nvcc() {
  if (!get_environment("CUDACXX").empty()) return get_environment("CUDACXX");
  const std::string name = str_cat({"nvcc", kExecutableSuffix});
  const std::string home = get_environment("CUDA_HOME");
  for (const std::string& path : {home.empty() ? home : str_cat({home, "/bin/", name}), find_on_path(name),
                                  str_cat({"/usr/local/cuda/bin/", name})}) {
    if (is_executable(path.c_str())) return path;
  }
  return {};
}

Toolkit query_nvcc(const std::string& nvcc) {
  Toolkit toolkit;
  toolkit.compiler = nvcc;
  toolkit.version = parse_version_banner(get_compiler_output({nvcc.c_str(), "--version"}));
  // The option descriptions also quote targets. A target in a list of allowed values follows a comma or starts a line.
  const std::string help = get_compiler_output({nvcc.c_str(), "--help"});
  toolkit.targets = parse_help_targets(help, ",'");
  for (const ArchTarget target : parse_help_targets(help, "  '")) insert_target(toolkit.targets, target);
  if (!toolkit.version || toolkit.targets.empty()) {
    throw_error(ExitCode::BadInput, {nvcc,
                                     " is not a CUDA compiler: its output lacks a CUDA version or a target list.\n  "
                                     "Specify the nvcc of a CUDA toolkit."});
  }
  return toolkit;
}

Toolkit query_clang(const std::string& clang, const std::string& ptxas) {
  const Toolkit assembler = query_nvcc(ptxas);
  Toolkit toolkit{assembler.version, {}, clang};
  toolkit.clang = true;
  const std::string cpus =
      get_compiler_output({clang.c_str(), "--target=nvptx64-nvidia-cuda", "--print-supported-cpus"});
  for (const ArchTarget target : parse_help_targets(cpus, "\t")) {
    if (can_build(assembler, target)) insert_target(toolkit.targets, target);
  }
  if (toolkit.targets.empty()) {
    throw_error(ExitCode::BadInput,
                {clang, " has no target in common with ", ptxas, ".\n  Use a clang that was built with NVPTX."});
  }
  return toolkit;
}

}  // namespace cuda_arch
