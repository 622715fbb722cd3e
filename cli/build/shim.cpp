#include "cli/build/shim.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <format>
#include <fstream>
#include <ranges>
#include <utility>

#include "cli/build/session.h"
#include "cli/process/child_process.h"
#include "cli/process/hook_environment.h"
#include "cli/util/console.h"
#include "cli/util/hook_protocol.h"
#include "cli/util/program_kind.h"
#include "probe/base/error.h"
#include "probe/base/system.h"

namespace cuda_arch {
namespace {

// The values of kCacheStateVariable.
constexpr const char* kArgumentsUnchanged = "unchanged";
constexpr const char* kArgumentsRewritten = "rewritten";

// Checks `outputs`, and records the results and the dependencies. A read error is recorded, and does not fail the call.
void record_outputs(const Session& session, const Strings& outputs, const Strings& inputs, const LinkLine& link_line) {
  const BuildRequest& request = session.request();
  try {
    for (BuildOutput& output : check_written_files(outputs, inputs, request.requested.gpus, request.start_time)) {
      for (const std::string& input : inputs) output.input_names.emplace_back(get_base_name(get_real_path(input)));
      for (const std::string& name : link_line.library_names)
        output.input_names.push_back(name.starts_with(':') ? name.substr(1) : std::format("lib{}.a", name));
      session.record_output(output);
    }
    for (const std::string& output : outputs)
      session.record_dependencies(output, find_output_dependencies(output, link_line));
  } catch (const Error& error) {
    session.record_error(error.message);
  }
}

// Returns the linker's wait status.
int run_linker_shim(const Session& session, const ChildProcess& linker) {
  const LinkLine link_line = parse_link_line({linker.arguments.begin() + 1, linker.arguments.end()});
  const std::string output = link_line.output.empty() ? "a.out" : link_line.output;
  const std::string previous_identity = get_file_identity(output.c_str());
  const int status = run_child(linker);
  if (status == 0 && get_file_identity(output.c_str()) != previous_identity)
    record_outputs(session, {output}, link_line.files, link_line);
  return status;
}

void set_flags_variable(const char* name, const std::string& value) {
  if (get_environment(name) != value) set_environment(name, value.empty() ? nullptr : value.c_str());
}

/// Buffers the output of a compile attempt, so that only the relevant attempt is printed.
class CapturedOutput {
 public:
  /// Returns the wait status.
  int run_captured(ChildProcess child) const {
    child.stdout_descriptor = stdout_descriptor_;
    child.stderr_descriptor = stderr_descriptor_;
    return run_child(child);
  }
  void replay_output() const {
    copy_to_stream(stdout_descriptor_, stdout);
    copy_to_stream(stderr_descriptor_, stderr);
  }

 private:
  static void copy_to_stream(int descriptor, std::FILE* stream) {
    std::string text(static_cast<size_t>(lseek(descriptor, 0, SEEK_END)), '\0');
    if (pread(descriptor, text.data(), text.size(), 0) > 0) std::fwrite(text.data(), 1, text.size(), stream);
    std::fflush(stream);
  }

  int stdout_descriptor_ = memfd_create("stdout", MFD_CLOEXEC);
  int stderr_descriptor_ = memfd_create("stderr", MFD_CLOEXEC);
};

class NvccShim {
 public:
  /// `original` is the intercepted command. nvcc's arguments start at its index `first_argument_index`.
  NvccShim(const Session& session, ChildProcess original, size_t first_argument_index)
      : session_(session),
        original_(std::move(original)),
        first_argument_index_(first_argument_index),
        arguments_(std::from_range, original_.arguments | std::views::drop(first_argument_index)),
        call_(parse_nvcc({arguments_, get_environment("NVCC_PREPEND_FLAGS"), get_environment("NVCC_APPEND_FLAGS")},
                         read_options_file, session.get_options_copy_prefix())) {
    for (const auto& [path, contents] : call_.options_file_copies) write_session_file(path, contents);
  }

  enum class Recording { On, Off };

  /// Returns the wait status. A call that needs no plan replaces this process.
  int run_compiler(const std::string& nvcc, Recording recording = Recording::On) const {
    if (!needs_plan(call_)) exec_child(original_);
    const Plan plan = session_.get_plan(nvcc);
    CallRecord record{RewriteAction::Unchanged, call_.inputs[0], call_.arch_flags.images, plan.toolkit.compiler};
    const int status = keeps_project_targets(call_) ? run_child(original_) : run_with_plan(plan, record);
    if (recording == Recording::Off) return status;
    if (call_.phase != Phase::Preprocess) session_.record_call(record);
    if (status == 0) record_outputs(session_, get_outputs(call_), call_.inputs, parse_link_line(arguments_));
    return status;
  }

 private:
  // Returns the command that builds `targets`, and sets nvcc's environment variables for it.
  ChildProcess prepare_child(const ArchSet& targets, const Plan& plan) const {
    const NvccCommand command = rewrite_command(call_, targets, plan);
    set_flags_variable("NVCC_PREPEND_FLAGS", command.prepend_flags);
    set_flags_variable("NVCC_APPEND_FLAGS", command.append_flags);
    ChildProcess child = original_;
    child.arguments.resize(first_argument_index_);
    child.arguments.append_range(command.arguments);
    return child;
  }

  // Compiles for the plan and, if that fails, for `get_retry_targets`. Updates `record`, and returns the wait status.
  int run_with_plan(const Plan& plan, CallRecord& record) const {
    const ArchSet targets = get_planned_targets(call_, plan, session_.request().add_project_targets);
    record.action = takes_single_target(call_) ? RewriteAction::SingleTarget : RewriteAction::Planned;
    if (takes_single_target(call_)) record.targets = targets;
    const ArchSet retry_targets = get_retry_targets(call_, plan, targets);
    if (retry_targets.empty()) return run_child(prepare_child(targets, plan));
    const CapturedOutput first_attempt;
    const CapturedOutput second_attempt;
    const int status = first_attempt.run_captured(prepare_child(targets, plan));
    if (status == 0 || WIFSIGNALED(status) || second_attempt.run_captured(prepare_child(retry_targets, plan)) != 0) {
      first_attempt.replay_output();
      return status;
    }
    second_attempt.replay_output();
    record.action = RewriteAction::ProjectTargets;
    record.targets = call_.arch_flags.images;
    return 0;
  }

  const Session& session_;
  ChildProcess original_;
  size_t first_argument_index_;
  Strings arguments_;  ///< nvcc's original arguments.
  NvccCall call_;
};

// Resolves `name` as ccache does: to the first executable that is not the cache itself. Empty if there is none.
std::string find_cached_compiler(const ChildProcess& cache, const std::string& name) {
  const std::string cache_identity = get_file_identity(cache.executable.c_str());
  const auto is_compiler = [&cache_identity](const std::string& path) {
    return is_executable(path.c_str()) && get_file_identity(path.c_str()) != cache_identity;
  };
  if (name.contains('/') && is_compiler(name)) return name;
  const std::string directories = get_environment(get_environment("CCACHE_PATH").empty() ? "PATH" : "CCACHE_PATH");
  for (std::string_view rest = directories; !rest.empty();) {
    if (std::string path = std::format("{}/{}", consume_token(rest, ":"), get_base_name(name)); is_compiler(path))
      return path;
  }
  return {};
}

bool is_script(const std::string& path) {
  std::ifstream file(path);
  return file.get() == '#' && file.get() == '!';
}

// True for a script that passes its arguments on to nvcc. Kokkos's nvcc_wrapper prints the host compiler's version.
bool is_nvcc_wrapper(const std::string& script) {
  constexpr int kTimeoutSeconds = 60;
  return parse_version_banner(run_program({script.c_str(), "--version"}, kTimeoutSeconds).output).has_value();
}

// The cache must hash the plan, or it would return an object for other GPUs, in this build or in a later one.
int run_cache_shim(const Session& session, const ChildProcess& cache) {
  set_environment(kCacheStateVariable, kArgumentsUnchanged);
  const Strings& arguments = cache.arguments;
  // Under any other name, as through a symbolic link, the cache uses argv[0] as the compiler's name.
  const std::string_view name = get_base_name(arguments[0]);
  size_t index = name.starts_with("ccache") || name.starts_with("sccache") ? 1 : 0;
  while (index < arguments.size() && arguments[index].contains('=')) ++index;
  const std::string compiler = index < arguments.size() ? find_cached_compiler(cache, arguments[index]) : "";
  if (compiler.empty()) exec_child(cache);

  if (identify_program(compiler.c_str()) == ProgramKind::Nvcc) {
    remove_hook();
  } else if (is_script(compiler) && is_nvcc_wrapper(compiler)) {
    // The hook remains installed, to rewrite any architecture flags that the script adds.
    set_environment(kCacheStateVariable, kArgumentsRewritten);
  } else {
    // Another wrapper may start nvcc with additional flags. The hook intercepts that nvcc, and ccache hashes the
    // request.
    const auto is_cuda_source = [](const std::string& argument) {
      return argument.ends_with(".cu") || argument == "cu";
    };
    if (is_script(compiler) || std::ranges::any_of(arguments, is_cuda_source)) {
      std::string extra_files = get_environment("CCACHE_EXTRAFILES");
      append_list_item(extra_files, ":", session.get_cache_key_path());
      set_environment("CCACHE_EXTRAFILES", extra_files.c_str());
    }
    exec_child(cache);
  }
  return NvccShim(session, cache, index + 1).run_compiler(std::filesystem::absolute(compiler));
}

void record_clang_compile(const Session& session, const Strings& arguments) {
  const auto find_value = [&arguments](std::string_view option) {
    const auto found = std::ranges::find(arguments, option);
    return arguments.end() - found > 1 ? found[1] : std::string();
  };
  const std::optional<ArchSpec> target = parse_arch_spec(find_value("-target-cpu"));
  const std::string source = find_value("-main-file-name");
  const bool generates_code =
      std::ranges::contains(arguments, "-S") || std::ranges::contains(arguments, "-emit-llvm-bc");
  if (generates_code && target && !is_cmake_compiler_test(source))
    session.record_unwrapped_call({UnwrappedCall::Clang, source, {ArchTarget{target->cc, target->suffix}}});
}

// sccache is usually linked statically. The hook cannot intercept it then, and it hashes the original flags.
void reject_static_sccache() {
  std::error_code ignored;
  if (std::filesystem::read_symlink(std::format("/proc/{}/exe", getppid()), ignored).filename() != "sccache") return;
  throw_error(ExitCode::BadInput,
              "cuda-arch: this sccache would store the plan's objects under the project's original flags.\n"
              "  Build without it (CMAKE_CUDA_COMPILER_LAUNCHER, RUSTC_WRAPPER, PYTORCH_NVCC), or with ccache.");
}

}  // namespace

bool is_shim_invocation(int argc, char** argv) {
  return argc > 3 &&
         std::ranges::contains(std::array{kNvccShimOption, kCacheShimOption, kLinkerShimOption, kClangShimOption},
                               std::string_view(argv[1]));
}

int run_shim(int argc, char** argv) {
  const std::string_view shim_option = argv[1];
  const ChildProcess original{argv[2], {argv + 3, argv + argc}};
  const Session session(get_environment(kSessionVariable));
  if (shim_option == kCacheShimOption) return propagate_wait_status(run_cache_shim(session, original));
  remove_hook();
  if (shim_option == kLinkerShimOption) return propagate_wait_status(run_linker_shim(session, original));
  if (shim_option == kClangShimOption) {
    record_clang_compile(session, original.arguments);
    exec_child(original);
  }
  if (get_environment(kCacheStateVariable) == kArgumentsRewritten)
    return propagate_wait_status(
        NvccShim(session, original, 1).run_compiler(original.executable, NvccShim::Recording::Off));
  reject_static_sccache();
  return propagate_wait_status(NvccShim(session, original, 1).run_compiler(original.executable));
}

}  // namespace cuda_arch
