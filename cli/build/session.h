// The state that `cuda-arch build` shares with its shim processes through a temporary directory.
#pragma once

#include <set>

#include "cli/build/outputs.h"
#include "cli/build/rewrite.h"
#include "probe/gpu_list/gpu_list.h"

namespace cuda_arch {

/// Creates or replaces a file in the session directory. Throws `Error` if the write fails.
void write_session_file(const std::string& path, std::string_view contents);

/// One nvcc call.
struct CallRecord {
  RewriteAction action = RewriteAction::Planned;
  std::string source;
  ArchSet targets;  ///< The project's targets or, with `SingleTarget`, the target that the call received.
  std::string nvcc{};
};

/// A compile whose arguments cuda-arch observed and could not rewrite.
struct UnwrappedCall {
  enum Compiler { Nvcc, Clang };
  Compiler compiler = Nvcc;
  std::string source;
  ArchSet images;
  Strings outputs{};  ///< Absolute paths, where they are known.
};

/// Everything that the processes of a build have recorded.
struct SessionRecords {
  std::vector<Plan> plans;  ///< One for each compiler that was called.
  std::vector<CallRecord> calls;
  std::vector<UnwrappedCall> unwrapped_calls;
  std::vector<BuildOutput> outputs;
  std::map<std::string, Strings> dependencies;  ///< The shared libraries of each linked file.
  Strings errors;                               ///< The messages for outputs that could not be read.
  /// The working directory and the path argument of each stat call of make or Ninja.
  std::set<std::pair<std::string, std::string>> stat_calls;
};

inline bool has_compiler_calls(const SessionRecords& records) {
  return !records.calls.empty() || !records.unwrapped_calls.empty();
}

struct BuildRequest {
  Plan requested;  ///< The settings and every GPU that they can select. The images depend on the toolkit.
  std::string working_directory;
  bool add_project_targets = false;
  FileTime start_time{};
  // GPU detection is slow, and a fleet file can be a pipe that is readable only once, so both results are cached.
  Gpus detected_gpus{};
  std::map<std::string, std::string> fleet_files{};
};

/// Reads each fleet file once.
class CachedFleetFiles : public FleetFiles {
 public:
  explicit CachedFleetFiles(std::map<std::string, std::string> contents = {}) : contents_(std::move(contents)) {}
  std::string read_file(const std::string& path) override;
  const std::map<std::string, std::string>& contents() const { return contents_; }

 private:
  std::map<std::string, std::string> contents_;
};

/// Every method that writes throws `Error` if the write fails.
class Session {
 public:
  /// Creates a session in the empty `directory`.
  Session(std::string directory, BuildRequest request);
  /// Opens the existing session in `directory`.
  explicit Session(std::string directory);

  const BuildRequest& request() const { return request_; }
  /// Returns the plan, which is computed once for each compiler. Throws `Error` if `nvcc` does not support the GPUs.
  Plan get_plan(const std::string& nvcc) const;
  /// Returns a line with the toolkit version and the origin of the plan's GPUs, followed by the planner's warnings.
  std::string read_plan_notes(const Plan& plan) const;

  /// The path of a file whose contents are equal for two sessions if and only if their requests give the same plans.
  std::string get_cache_key_path() const { return directory_ + "/cache-key"; }
  /// Returns the path prefix for this process's copies of options files.
  std::string get_options_copy_prefix() const;
  void record_call(const CallRecord& call) const;
  void record_unwrapped_call(const UnwrappedCall& call) const;
  void record_output(const BuildOutput& output) const;
  void record_dependencies(const std::string& path, const Strings& libraries) const;
  void record_error(const std::string& message) const;
  /// Throws `Error` if a process failed to write a record.
  SessionRecords read_records() const;

 private:
  std::string get_plan_path(const std::string& nvcc) const;

  std::string directory_;
  BuildRequest request_;
};

}  // namespace cuda_arch
