#include "cli/scan/walk.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <deque>
#include <filesystem>
#include <set>

#include "cli/util/file_names.h"
#include "probe/base/error.h"
#include "probe/base/file.h"

namespace cuda_arch {
namespace {

namespace fs = std::filesystem;

// False for a dangling link, and for a link to an ancestor directory, which forms a cycle and leaves the input tree.
bool should_follow_link(const fs::path& link) {
  std::error_code error;
  const std::string target = (fs::canonical(link, error) / "").string();
  if (error) return false;
  return !fs::is_symlink(link, error) || !(fs::canonical(link.parent_path(), error) / "").native().starts_with(target);
}

// True for an OCI layout, and for the extracted output of `docker save`.
bool is_container_image_directory(const fs::path& directory) {
  std::error_code ignored;
  const auto has_entry = [&](const char* name) { return fs::exists(directory / name, ignored); };
  return (has_entry("oci-layout") && has_entry("index.json")) ||
         (has_entry("repositories") && has_entry("manifest.json"));
}

class DirectoryWalker {
 public:
  explicit DirectoryWalker(ScanResult& scan_result) : scan_result_(scan_result) {}

  std::vector<InputFile> walk_paths(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) visit_path(path, FileOrigin::ByName);
    // Links are visited last, so that a file is reported under its real path, which determines its distribution.
    while (!directories_.empty() || !links_.empty()) {
      std::deque<std::string>& queue = directories_.empty() ? links_ : directories_;
      const std::string path = std::move(queue.front());
      queue.pop_front();
      if (&queue == &directories_) {
        visit_directory(path);
      } else if (should_follow_link(path)) {
        visit_path(path, FileOrigin::Discovered);
      } else if (std::error_code ignored; !fs::exists(path, ignored)) {
        scan_result_.file_reports.push_back(make_skipped_report({path}, "dangling symbolic link"));
      }
    }
    return std::move(files_);
  }

 private:
  void report_read_error(const std::string& path, const std::string& cause) {
    scan_result_.file_reports.push_back(make_unreadable_report(
        {path},
        std::format("Cannot read {}: {}.\n  Check the path and its permissions.", sanitize_for_terminal(path), cause)));
  }

  void visit_path(const std::string& path, FileOrigin origin) {
    const bool named = origin == FileOrigin::ByName;
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return report_read_error(path, std::strerror(errno));
    if (!visited_inodes_.emplace(status.st_dev, status.st_ino).second) return;
    if (S_ISDIR(status.st_mode)) {
      directories_.push_back(path);
    } else if (S_ISREG(status.st_mode)) {
      files_.push_back({path, static_cast<uint64_t>(status.st_size), named});
    } else if (named) {
      report_read_error(path, "not a regular file or a directory");
    }
  }

  // An editable install's binaries are in its source directory.
  void follow_editable_install(const std::string& path) {
    try {
      const MetadataFile metadata = parse_metadata({path}, read_text_file(path));
      if (metadata.origin != Distribution::Editable || metadata.source.empty()) return;
      scan_result_.metadata_files.push_back(metadata);
      const std::string metadata_path = (fs::path(path).parent_path() / "METADATA").string();
      if (std::error_code ignored; fs::is_regular_file(metadata_path, ignored)) {
        scan_result_.metadata_files.push_back(parse_metadata({metadata_path}, read_text_file(metadata_path)));
      }
      links_.push_back(metadata.source);
    } catch (const Error& error) {
      scan_result_.file_reports.push_back(make_unreadable_report({path}, error.message));
    }
  }

  void visit_directory(const std::string& directory) {
    std::error_code error;
    std::vector<std::string> entries;
    bool is_conda_base = false;
    bool may_be_image = false;
    for (fs::directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error)) {
      const std::string& path = entry->path().native();
      const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
      std::error_code ignored;
      may_be_image = may_be_image || is_one_of(name, "oci-layout repositories");
      is_conda_base = is_conda_base || name == "conda-meta";
      if (entry->is_symlink(ignored)) {
        if (!has_text_extension(name)) links_.push_back(path);
      } else if (entry->is_directory(ignored) ? !is_one_of(name, ".git __pycache__") : !has_text_extension(name)) {
        entries.push_back(path);
      }
      if ((name == "direct_url.json" || name.ends_with(".egg-link")) && entry->is_regular_file(ignored))
        follow_editable_install(path);
    }
    if (error) report_read_error(directory, error.message());
    if (may_be_image && is_container_image_directory(directory)) {
      files_.push_back({directory});
      files_.back().is_container_image = true;
      return;
    }
    std::ranges::sort(entries);
    for (const std::string& path : entries) {
      // conda's base environment contains the package cache and the other environments.
      if (is_conda_base && is_one_of(get_base_name(path), "pkgs envs")) {
        scan_result_.file_reports.push_back(make_skipped_report(
            {path}, "conda's package cache and other environments are not part of this environment"));
      } else {
        visit_path(path, FileOrigin::Discovered);
      }
    }
  }

  ScanResult& scan_result_;
  std::set<std::pair<dev_t, ino_t>> visited_inodes_;
  std::deque<std::string> directories_;
  std::deque<std::string> links_;
  std::vector<InputFile> files_;
};

}  // namespace

std::vector<InputFile> find_input_files(const std::vector<std::string>& paths, ScanResult& scan_result) {
  return DirectoryWalker(scan_result).walk_paths(paths);
}

}  // namespace cuda_arch
