#include "cli/build/outputs.h"

#include <unistd.h>

#include <format>

#include "cli/scan/check_binary.h"
#include "cli/scan/scan.h"
#include "probe/base/file.h"
#include "probe/base/system.h"
#include "verify/formats/elf_file.h"
#include "verify/link/library_resolver.h"

namespace cuda_arch {
namespace {

namespace fs = std::filesystem;

ScanRequest make_scan_request(const Gpus& gpus, std::optional<Policy> policy) {
  return {.gpus = gpus, .policy = policy, .host_check = HostCheck::Off};
}

// Returns no report for an unknown format: a linker's output may be a device, a script or a foreign binary.
FileReports check_file(const std::string& path, const Gpus& gpus) {
  FileReports file_reports;
  if (detect_file_format(path) == FileFormat::Unknown) return file_reports;
  const Reader bytes = Reader::from_file(path);
  const std::string directory = get_parent_directory(path) + "/";
  check_binary(read_binary(bytes, get_base_name(path), ReadDepth::Verdict, &directory), {path},
               make_scan_request(gpus, Policy::Local), file_reports, FileOrigin::ByName);
  return file_reports;
}

bool is_linked_file(const FileReport& file_report) {
  if (file_report.location.is_in_archive())
    return file_report.program || is_shared_library_name(file_report.location.name());
  return !file_report.standalone && !is_static_input(file_report.location.file);
}

// The files that CMake and Meson compile to identify the compiler are not outputs of the build. CMake keeps them below
// the directory with CMakeSystem.cmake, and Meson in the directory with coredata.dat.
bool is_compiler_identification_file(const fs::path& path) {
  std::error_code ignored;
  fs::path directory = path.parent_path();
  if (fs::exists(directory / "coredata.dat", ignored)) return true;
  // The deepest path is CompilerIdCUDA/tmp/FILE.
  for (int depth = 0; depth < 3; ++depth, directory = directory.parent_path()) {
    if (fs::exists(directory / "CMakeSystem.cmake", ignored)) return true;
  }
  return false;
}

std::string explain_unplanned_file(const std::string& path, FileTime start_time) {
  const std::string name = sanitize_for_terminal(get_base_name(path));
  if (is_modified_since(path, start_time)) return {};
  return name +
         " is stale or prebuilt: it is older than this build, and build tools do not detect the new flags.\n"
         "If this project compiles it, run the clean target (make clean) and build again.";
}

// Returns the input that fails on the most GPUs on which `output` fails, or an empty string. Architecture-specific
// inputs and NVIDIA's libraries are excluded.
std::string find_failing_input(const Strings& inputs, const Gpus& gpus, const FileReport& output) {
  std::string worst_input;
  size_t max_failure_count = 0;
  for (const std::string& input : inputs) {
    if (!is_static_input(input)) continue;
    for (const FileReport& file_report : check_file(input, gpus)) {
      size_t failure_count = 0;
      for (size_t i = 0; i < gpus.size(); ++i) {
        if (file_report.results[i].verdict == Verdict::Fails && output.results[i].verdict == Verdict::Fails)
          ++failure_count;
      }
      if (failure_count <= max_failure_count || is_architecture_specific(file_report.images) ||
          file_report.nvidia != nullptr)
        continue;
      max_failure_count = failure_count;
      worst_input = input;
    }
  }
  return worst_input;
}

BuildOutput make_unrecorded_output(const FileReport& file_report, FileTime start_time) {
  const std::string file = get_real_path(file_report.location.file);
  const std::string cause =
      is_in_wheel(file_report.location) && is_modified_since(file, start_time)
          ? std::format(
                "{} is stale or prebuilt: this build packed it into the wheel, and did not compile it.\nIf this "
                "project compiles it, remove the project's build directory and build again.",
                sanitize_for_terminal(file_report.location.name()))
          : explain_unplanned_file(file, start_time);
  const std::string path = format_location({file, file_report.location.members});
  return {file_report,
          path,
          cause,
          path,
          /*is_dependency=*/false,
          is_linked_file(file_report),
          is_in_wheel(file_report.location) ? file_report.location.path() : ""};
}

void add_stale_objects(const Strings& inputs, const Gpus& gpus, FileTime start_time,
                       std::vector<BuildOutput>& outputs) {
  for (const std::string& input : inputs) {
    if (is_modified_since(input, start_time) || !is_elf_object(input)) continue;
    for (const FileReport& file_report : check_file(input, gpus)) {
      if (get_worst_verdict(file_report) == Verdict::Fails)
        outputs.push_back(make_unrecorded_output(file_report, start_time));
    }
  }
}

}  // namespace

FileFormat detect_file_format(const std::string& path) {
  return get_file_size(path.c_str()) > 0 && access(path.c_str(), R_OK) == 0
             ? detect_format(Reader::from_file(path).read_at_most(0, kFormatDetectionBytes))
             : FileFormat::Unknown;
}

bool is_elf_object(const std::string& path) {
  return detect_file_format(path) == FileFormat::Elf && ElfFile(Reader::from_file(path)).is_object();
}

bool is_static_input(const std::string& path) {
  return detect_file_format(path) == FileFormat::Archive || is_elf_object(path);
}

bool is_modified_since(const std::string& path, FileTime time) {
  std::error_code ignored;
  return fs::last_write_time(path, ignored) >= time;
}

std::vector<BuildOutput> check_written_files(const Strings& paths, const Strings& inputs, const Gpus& gpus,
                                             FileTime start_time) {
  std::vector<BuildOutput> outputs;
  for (const std::string& path : paths) {
    for (const FileReport& file_report : check_file(path, gpus)) {
      if (get_worst_verdict(file_report) == Verdict::Partial) add_stale_objects(inputs, gpus, start_time, outputs);
      const std::string input =
          get_worst_verdict(file_report) == Verdict::Fails ? find_failing_input(inputs, gpus, file_report) : "";
      outputs.push_back(
          {file_report, get_real_path(path), input.empty() ? "" : explain_unplanned_file(input, start_time),
           input.empty() ? "" : get_real_path(input), /*is_dependency=*/false, is_linked_file(file_report)});
    }
  }
  return outputs;
}

Strings find_output_dependencies(const std::string& path, const LinkLine& link_line) {
  Strings directories = link_line.directories;
  for (const std::string& file : link_line.files) {
    if (is_shared_library_name(file)) directories.push_back(get_parent_directory(file));
  }
  Strings libraries;
  const auto is_excluded = [](const std::string& /*library*/) { return false; };
  for (const NeededLibrary& library : find_needed_libraries(path, directories, is_excluded).found)
    libraries.push_back(get_real_path(library.path));
  return libraries;
}

std::vector<BuildOutput> check_needed_libraries(const Strings& libraries, const Gpus& gpus) {
  std::vector<BuildOutput> outputs;
  for (const FileReport& file_report :
       scan_paths(libraries, make_scan_request(gpus, std::nullopt), InputKind::Loaded)) {
    bool fails = false;
    for (size_t i = 0; i < file_report.results.size(); ++i) {
      fails = fails || (is_required_gpu(gpus[i]) && file_report.results[i].verdict == Verdict::Fails);
    }
    if (!fails || is_architecture_specific(file_report.images)) continue;
    const std::string& file = file_report.location.file;
    const std::string cause =
        "This build links the library, but did not compile it.\nFor a suggested fix, run: cuda-arch check " +
        quote_shell_argument(file);
    outputs.push_back({file_report, file, cause, file, /*is_dependency=*/true, /*is_linked=*/true});
  }
  return outputs;
}

std::vector<BuildOutput> check_discovered_files(const Strings& paths, const Gpus& gpus, FileTime start_time,
                                                FileReports& unreadable) {
  // A directory may contain published distributions, but a wheel that this build wrote is a local file.
  Strings new_wheels;
  Strings other_paths;
  for (const std::string& path : paths)
    (path.ends_with(".whl") && is_modified_since(path, start_time) ? new_wheels : other_paths).push_back(path);
  FileReports file_reports = scan_paths(other_paths, make_scan_request(gpus, std::nullopt));
  file_reports.append_range(scan_paths(new_wheels, make_scan_request(gpus, Policy::Local)));
  std::vector<BuildOutput> outputs;
  for (const FileReport& file_report : file_reports) {
    if (file_report.state == FileState::Unreadable) unreadable.push_back(file_report);
    if (file_report.state != FileState::Checked || is_compiler_identification_file(file_report.location.file)) continue;
    outputs.push_back(make_unrecorded_output(file_report, start_time));
  }
  return outputs;
}

}  // namespace cuda_arch
