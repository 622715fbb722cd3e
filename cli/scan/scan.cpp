#include "cli/scan/scan.h"

#include <algorithm>
#include <chrono>
#include <format>
#include <future>
#include <list>
#include <set>
#include <thread>

#include "cli/scan/archive_scanner.h"
#include "cli/scan/distribution_context.h"
#include "cli/scan/oci_layers.h"
#include "cli/scan/unknown_file.h"
#include "cli/scan/walk.h"
#include "cli/util/console.h"
#include "cli/util/file_names.h"
#include "probe/base/error.h"
#include "probe/base/system.h"
#include "verify/link/library_resolver.h"

namespace cuda_arch {
namespace {

// Each thread may retain about 45 MB of an archive member.
size_t get_thread_count() { return std::clamp(std::thread::hardware_concurrency(), 1U, 4U); }

// Calls `run_task` with each index below `task_count`, and shows `progress` on a terminal if that is slow. An exception
// cancels the tasks that have not started, and is rethrown.
void run_in_parallel(size_t task_count, const Progress& progress, const std::function<void(size_t)>& run_task) {
  std::atomic<size_t> next_index{0};
  const auto run_worker = [&] {
    try {
      for (size_t index = next_index++; index < task_count; index = next_index++) run_task(index);
    } catch (...) {
      next_index = task_count;
      throw;
    }
  };
  const bool show_progress = is_terminal(stderr);
  if (task_count == 1 && !show_progress) return run_worker();
  std::vector<std::future<void>> workers;
  // If there is no memory for a thread's stack, `deferred` lets that worker run on this thread.
  while (workers.size() < std::min(task_count, get_thread_count()))
    workers.push_back(std::async(std::launch::async | std::launch::deferred, run_worker));
  bool was_progress_shown = false;
  for (const std::future<void>& worker : workers) {
    while (show_progress && worker.wait_for(std::chrono::milliseconds(400)) == std::future_status::timeout) {
      std::fputs(
          std::format("\rReading: {} files, {} MiB", progress.file_count.load(), progress.byte_count.load() >> 20)
              .c_str(),
          stderr);
      was_progress_shown = true;
    }
  }
  if (was_progress_shown) std::fputs("\r\033[K", stderr);
  for (std::future<void>& worker : workers) worker.get();
}

struct FileResult {
  ScanResult scan_result;
  ArchiveFormat archive_format = ArchiveFormat::None;
  bool is_recognized = true;
};

void read_input_file(const InputFile& file, const ScanRequest& request, FileOrigin origin, FileResult& result) {
  const Location location{file.path};
  FileReports& file_reports = result.scan_result.file_reports;
  if (file.is_container_image) {
    result.archive_format = ArchiveFormat::Directory;
    return;
  }
  if (get_compat_driver_version(location)) {
    result.scan_result.metadata_files.push_back({location});
    if (origin != FileOrigin::ByName) return;
  }
  const Reader bytes = Reader::from_file(file.path);
  const std::string head = bytes.read_at_most(0, kFormatDetectionBytes);
  if (const ArchiveFormat archive_format = detect_archive_format(head); archive_format != ArchiveFormat::None) {
    if (file.named || !skip_data_archive(location, is_in_python_installation(file.path), file_reports))
      result.archive_format = archive_format;
  } else if (detect_format(head) == FileFormat::Unknown) {
    report_unknown_file(location, head, origin, file_reports);
    result.is_recognized = !file_reports.empty();
  } else {
    const std::string directory = get_parent_directory(file.path) + "/";
    check_binary(read_binary(bytes, location.name(), get_read_depth(request), &directory), location, request,
                 file_reports, origin);
  }
}

FileResult scan_input_file(const InputFile& file, const ScanRequest& request, InputKind input_kind) {
  FileResult result;
  try {
    read_input_file(file, request,
                    file.named && input_kind == InputKind::CommandLine ? FileOrigin::ByName : FileOrigin::Discovered,
                    result);
  } catch (const Error& error) {
    result.scan_result.file_reports.push_back(make_unreadable_report({file.path}, error.message));
  }
  for (FileReport& file_report : result.scan_result.file_reports) {
    file_report.named = file.named && input_kind == InputKind::CommandLine;
    file_report.was_loaded = input_kind == InputKind::Loaded || file.is_dependency;
  }
  return result;
}

// Appends the shared libraries that the named `files` need, directly or not.
void append_dependencies(std::vector<InputFile>& files, FileReports& file_reports) {
  std::set<std::string> identities;
  const IsExcluded is_known = [&identities](const std::string& path) {
    return !identities.insert(get_file_identity(path.c_str())).second;
  };
  const size_t count = std::ranges::any_of(files, &InputFile::named) ? files.size() : 0;
  for (size_t i = 0; i < count; ++i) is_known(files[i].path);
  for (size_t i = 0; i < count; ++i) {
    if (!files[i].named) continue;
    const NeededLibraries needed = find_needed_libraries(files[i].path, {}, is_known);
    if (!needed.missing.empty())
      file_reports.push_back(make_skipped_report(
          {needed.missing}, std::format("needed by {}, and not found", sanitize_for_terminal(files[i].path))));
    for (const NeededLibrary& library : needed.found) files.push_back({.path = library.path, .is_dependency = true});
  }
}

// A program may load a library for other GPUs without calling it.
void exempt_optional_dependencies(FileReports& file_reports) {
  std::vector<CheckedFile*> dependencies;
  std::vector<CheckedFile*> named_files;
  for (FileReport& file_report : file_reports) {
    if (file_report.state != FileState::Checked) continue;
    if (file_report.named) named_files.push_back(&file_report);
    if (file_report.was_loaded) dependencies.push_back(&file_report);
  }
  exempt_architecture_specific_dependencies(dependencies, named_files);
}

// Returns `scan_result` after `apply_image_layers`, or only the error if the image is invalid.
ScanResult flatten_archive(const Location& archive, ScanResult scan_result) {
  ScanResult failure;
  try {
    apply_image_layers(archive, scan_result);
    return scan_result;
  } catch (const Error& error) {
    failure.file_reports.push_back(make_unreadable_report(archive, error.message));
  } catch (const ArchiveLimitError& error) {
    failure.file_reports.push_back(make_unreadable_report(archive, error.what()));
  }
  return failure;
}

void scan_archives(std::list<ArchiveScanner>& archives, const ScanRequest& request, Progress& progress,
                   ScanResult& scan_result) {
  std::vector<ArchiveScanner*> tasks;
  for (ArchiveScanner& archive : archives)
    tasks.insert(tasks.end(), archive.supports_parallel_scan() ? get_thread_count() : 1, &archive);
  std::vector<ScanResult> task_results(tasks.size());
  run_in_parallel(tasks.size(), progress,
                  [&](size_t i) { task_results[i] = tasks[i]->scan_members(request, progress); });
  for (size_t i = 0; i < tasks.size();) {
    const ArchiveScanner* archive = tasks[i];
    ScanResult archive_result;
    for (; i < tasks.size() && tasks[i] == archive; ++i) merge_scan_result(archive_result, std::move(task_results[i]));
    merge_scan_result(scan_result, flatten_archive({archive->path()}, std::move(archive_result)));
  }
}

void sort_and_deduplicate_reports(FileReports& file_reports) {
  std::ranges::stable_sort(file_reports, {}, &FileReport::location);
  // Every thread that scans an archive reports the same error in it.
  const auto duplicates = std::ranges::unique(file_reports, [](const FileReport& a, const FileReport& b) {
    return a.location == b.location && a.state != FileState::Checked && b.state == a.state;
  });
  file_reports.erase(duplicates.begin(), duplicates.end());
}

}  // namespace

FileReports scan_paths(const std::vector<std::string>& paths, const ScanRequest& request, InputKind input_kind) {
  ScanResult scan_result;
  Progress progress;
  std::vector<InputFile> files = find_input_files(paths, scan_result);
  if (request.follow_dependencies) append_dependencies(files, scan_result.file_reports);
  std::vector<FileResult> results(files.size());
  run_in_parallel(files.size(), progress, [&](size_t i) {
    results[i] = scan_input_file(files[i], request, input_kind);
    ++progress.file_count;
    progress.byte_count += files[i].size;
  });

  std::list<ArchiveScanner> archives;
  // A glob such as lib/* may match a README, so an unknown format is an error only if no input is recognized.
  const bool is_any_recognized = std::ranges::any_of(results, &FileResult::is_recognized);
  for (size_t i = 0; i < files.size(); ++i) {
    merge_scan_result(scan_result, std::move(results[i].scan_result));
    if (results[i].archive_format != ArchiveFormat::None) archives.emplace_back(files[i], results[i].archive_format);
    if (results[i].is_recognized || !files[i].named || input_kind == InputKind::Loaded) continue;
    const std::string reason = "not an executable, library, object file, GPU image or archive";
    scan_result.file_reports.push_back(
        is_any_recognized ? make_skipped_report({files[i].path}, reason)
                          : make_unreadable_report(
                                {files[i].path}, std::format("{} is {}.\n  For a script, use: cuda-arch run -- COMMAND",
                                                             sanitize_for_terminal(files[i].path), reason)));
  }
  std::vector<Location> checked_locations;
  for (const FileReport& file_report : scan_result.file_reports) {
    if (file_report.state == FileState::Checked) checked_locations.push_back(file_report.location);
  }
  for (const Location& oversized : load_enclosing_metadata(checked_locations, scan_result.metadata_files))
    scan_result.file_reports.push_back(
        make_unreadable_report(oversized, format_size_limit_error(oversized, kMaxMetadataBytes)));
  scan_archives(archives, request, progress, scan_result);

  sort_and_deduplicate_reports(scan_result.file_reports);
  assign_distributions(scan_result.metadata_files, scan_result.file_reports);
  for (FileReport& file_report : scan_result.file_reports) apply_local_policy(request, file_report);
  if (request.follow_dependencies) exempt_optional_dependencies(scan_result.file_reports);
  apply_distribution_policy(make_distribution_files(scan_result.file_reports, scan_result.metadata_files), request.gpus,
                            request.host_check);
  return std::move(scan_result.file_reports);
}

}  // namespace cuda_arch
