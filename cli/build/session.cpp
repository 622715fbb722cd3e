#include "cli/build/session.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <format>
#include <fstream>

#include "cli/build/session_json.h"
#include "cli/process/hook_environment.h"
#include "cli/util/hook_protocol.h"
#include "probe/base/error.h"
#include "probe/base/system.h"
#include "probe/detect/compiler.h"
#include "probe/plan/plan_format.h"
#include "probe/plan/selection.h"

namespace cuda_arch {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRequestFile = "/request";
constexpr const char* kRecordsFile = "/records";
// A symbolic link to "ERRNO/NAME" reports a failed write to `cuda-arch build`, whatever the build tool does with the
// shim's exit code. A short link needs no data block, so it can be created on a full file system.
constexpr const char* kWriteErrorLink = "/write-error";

/// Opens a file or a directory, and holds an exclusive lock on it.
class LockedFile {
 public:
  LockedFile(const std::string& path, int flags) : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
    if (descriptor_ >= 0) flock(descriptor_, LOCK_EX);
  }
  LockedFile(const LockedFile&) = delete;
  LockedFile& operator=(const LockedFile&) = delete;
  ~LockedFile() { close(descriptor_); }
  /// Negative if the file could not be opened.
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

[[noreturn]] void throw_write_error(std::string_view path, std::string_view reason) {
  throw_error(ExitCode::BadInput,
              std::format("Cannot write {}: {}. Free disk space or set TMPDIR to another directory.", path, reason));
}

// `mode` is O_TRUNC or O_APPEND. The lock keeps the records of parallel jobs from interleaving.
void write_locked_file(const std::string& path, std::string_view contents, int mode) {
  const LockedFile file(path, O_WRONLY | O_CREAT | mode);
  ssize_t written = file.descriptor() >= 0 ? 0 : -1;
  while (written >= 0 && !contents.empty()) {
    written = write(file.descriptor(), contents.data(), contents.size());
    if (written > 0) contents.remove_prefix(written);
  }
  if (written >= 0) return;
  const int error = errno;
  std::error_code ignored;
  // Another process must not read a partial plan.
  if (mode == O_TRUNC) fs::remove(path, ignored);
  fs::create_symlink(std::format("{}/{}", error, get_base_name(path)), get_parent_directory(path) + kWriteErrorLink,
                     ignored);
  throw_write_error(path, std::strerror(error));
}

// MessagePack preserves paths that are not UTF-8, and its values can be concatenated.
std::string encode_record(const nlohmann::json& record) {
  std::string bytes;
  nlohmann::json::to_msgpack(record, bytes);
  return bytes;
}

void append_record(const std::string& directory, const char* type, const nlohmann::json& value) {
  write_locked_file(directory + kRecordsFile, encode_record(nlohmann::json::array({type, value})), O_APPEND);
}

// Calls `visit_record` for each record in the file. Throws `Error` for a truncated or corrupt record.
void visit_records(const std::string& path, const std::function<void(const nlohmann::json&)>& visit_record) {
  std::ifstream file(path, std::ios::binary);
  for (std::streamoff offset = 0; file.peek() != EOF; offset = file.tellg()) {
    try {
      visit_record(nlohmann::json::from_msgpack(file, /*strict=*/false));
    } catch (const nlohmann::json::exception&) {
      throw_write_error(path, std::format("the record at offset {} is truncated", offset));
    }
  }
}

// Returns the value of a file that consists of one record.
template <class Value>
Value read_single_record(const std::string& path) {
  std::optional<Value> value;
  visit_records(path, [&value](const nlohmann::json& record) { value = record.get<Value>(); });
  if (!value) throw_write_error(path, "the file is empty or missing");
  return *value;
}

}  // namespace

void write_session_file(const std::string& path, std::string_view contents) {
  write_locked_file(path, contents, O_TRUNC);
}

std::string CachedFleetFiles::read_file(const std::string& path) {
  if (!contents_.contains(path)) contents_.emplace(path, read_text_file(path));
  return contents_.at(path);
}

Session::Session(std::string directory, BuildRequest request)
    : directory_(std::move(directory)), request_(std::move(request)) {
  write_session_file(directory_ + kRequestFile, encode_record(request_));
  write_session_file(get_cache_key_path(),
                     serialize_plan(request_.requested) + (request_.add_project_targets ? "add" : ""));
  write_session_file(directory_ + kRecordsFile, "");
  write_session_file(directory_ + kStatLog, "");
  for (const auto& [target, link] : {std::pair(fs::canonical(get_executable_path()).string(), kShimLink),
                                     std::pair(find_installed_library("cuda-arch-stat-log.so"), kStatLibraryLink)}) {
    if (symlink(target.c_str(), (directory_ + link).c_str()) != 0)
      throw_write_error(directory_ + link, std::strerror(errno));
  }
}

Session::Session(std::string directory)
    : directory_(std::move(directory)), request_(read_single_record<BuildRequest>(directory_ + kRequestFile)) {}

// A file identity consists of numbers and spaces, so it is a valid file name.
std::string Session::get_plan_path(const std::string& nvcc) const {
  return std::format("{}/plan-{}", directory_, get_file_identity(nvcc.c_str()));
}

Plan Session::get_plan(const std::string& nvcc) const {
  const std::string path = get_plan_path(nvcc);
  // With the lock, only one of several parallel jobs queries the compiler.
  const LockedFile lock(directory_, O_RDONLY);
  if (get_file_size(path.c_str()) > 0) return read_single_record<Plan>(path);
  const Toolkit toolkit = query_nvcc(nvcc);
  CachedFleetFiles fleet_files(request_.fleet_files);
  SelectionContext context;
  context.detected = request_.detected_gpus;
  context.files = &fleet_files;
  const Selection selection = select_gpus(request_.requested.settings, toolkit, context);
  Plan plan = make_plan(selection.gpus, toolkit, request_.requested.settings);
  // This call throws if a planned driver cannot decompress the requested compression format.
  format_nvcc_flags(plan, " ");
  write_session_file(path + ".notes", std::format("CUDA {}; {}\n{}", toolkit.version.value_or(CudaVersion()),
                                                  selection.source, plan.warnings));
  write_session_file(path, encode_record(plan));
  return plan;
}

std::string Session::read_plan_notes(const Plan& plan) const {
  return read_text_file(get_plan_path(plan.toolkit.compiler) + ".notes");
}

std::string Session::get_options_copy_prefix() const { return std::format("{}/options-{}-", directory_, getpid()); }

void Session::record_call(const CallRecord& call) const { append_record(directory_, "call", call); }

void Session::record_unwrapped_call(const UnwrappedCall& call) const {
  append_record(directory_, "unwrapped_call", call);
}

void Session::record_output(const BuildOutput& output) const { append_record(directory_, "output", output); }

void Session::record_dependencies(const std::string& path, const Strings& libraries) const {
  if (!libraries.empty()) append_record(directory_, "dependencies", std::pair(get_real_path(path), libraries));
}

void Session::record_error(const std::string& message) const { append_record(directory_, "error", message); }

SessionRecords Session::read_records() const {
  std::error_code no_link;
  if (const fs::path target = fs::read_symlink(directory_ + kWriteErrorLink, no_link); !no_link)
    throw_write_error(directory_ + "/" + target.filename().native(),
                      std::strerror(parse_int(target.parent_path().native())));
  SessionRecords records;
  visit_records(directory_ + kRecordsFile, [&records](const nlohmann::json& record) {
    const std::string type = record.at(0);
    const nlohmann::json& value = record.at(1);
    if (type == "call") {
      value.get_to(records.calls.emplace_back());
    } else if (type == "unwrapped_call") {
      value.get_to(records.unwrapped_calls.emplace_back());
    } else if (type == "output") {
      value.get_to(records.outputs.emplace_back());
    } else if (type == "dependencies") {
      value.at(1).get_to(records.dependencies[value.at(0)]);
    } else {
      value.get_to(records.errors.emplace_back());
    }
  });
  std::set<std::string> compilers;
  for (const CallRecord& call : records.calls) {
    if (compilers.insert(call.nvcc).second) records.plans.push_back(get_plan(call.nvcc));
  }
  std::ifstream stat_log(directory_ + kStatLog, std::ios::binary);
  for (std::string directory, path; std::getline(stat_log, directory, '\0') && std::getline(stat_log, path, '\0');)
    records.stat_calls.emplace(directory, path);
  return records;
}

}  // namespace cuda_arch
