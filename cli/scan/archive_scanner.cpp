#include "cli/scan/archive_scanner.h"

#include <archive.h>

#include <filesystem>

#include "cli/archives/stream_input.h"
#include "cli/archives/streamed_file.h"
#include "cli/scan/oci_layers.h"
#include "cli/util/file_names.h"
#include "probe/base/error.h"

namespace cuda_arch {
namespace {

namespace fs = std::filesystem;

void read_archive_file(const ArchiveScanContext& context, const std::string& path, ArchiveFormat archive_format,
                       const Location& location, Layer* layer, ScanResult& scan_result) {
  if (archive_format != ArchiveFormat::Compressed) {
    const ArchiveHandle handle = create_archive_handle(archive_format, ArchiveAccess::Seekable);
    const int open_status = archive_read_open_filename(handle.get(), path.c_str(), size_t{64} << 10);
    return read_members(context, handle.get(), open_status, location, layer, scan_result);
  }
  const ChunkSource read_chunk = make_chunk_source(Reader::from_file(path));
  const std::string head(read_chunk());
  StreamInput input(head, read_chunk);
  const ArchiveHandle handle = create_archive_handle(archive_format, ArchiveAccess::Stream);
  try {
    read_members(context, handle.get(), input.open_archive(handle), location, layer, scan_result);
  } catch (const Error&) {
    // An exception from the input is the cause of libarchive's error.
    input.rethrow_exception();
    throw;
  }
}

}  // namespace

ArchiveScanner::ArchiveScanner(InputFile file, ArchiveFormat archive_format)
    : file_(std::move(file)), archive_format_(archive_format) {
  uint64_t size = file_.size;
  if (archive_format == ArchiveFormat::Directory) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry(path(), error), end; !error && entry != end; entry.increment(error)) {
      const std::string member = entry->path().lexically_relative(path()).string();
      std::error_code ignored;
      if (!entry->is_regular_file(ignored) || !(is_layer_name(member) || is_manifest_name(member))) continue;
      directory_members_.push_back(member);
      size += entry->file_size(ignored);
    }
  }
  state_.path = path();
  state_.remaining_bytes = kBaseExpansionBytes + kMaxExpansionRatio * static_cast<int64_t>(size);
}

void ArchiveScanner::scan_directory(const ArchiveScanContext& context, ScanResult& scan_result) {
  for (size_t index = state_.next_member_index++; index < directory_members_.size();
       index = state_.next_member_index++) {
    const Location member = Location{path()}.get_member(directory_members_[index]);
    const std::string member_path = path() + "/" + member.path();
    const std::string head = Reader::from_file(member_path).read_at_most(0, kMaxManifestBytes + 1);
    const ArchiveFormat archive_format = detect_archive_format(head);
    if (archive_format == ArchiveFormat::None) {
      record_image_member(member, head, scan_result);
      continue;
    }
    read_archive_file(context, member_path, archive_format, member, &scan_result.layers[member.path()], scan_result);
  }
}

ScanResult ArchiveScanner::scan_members(const ScanRequest& request, Progress& progress) {
  const ArchiveScanContext context{state_, request, progress};
  const Location location{path()};
  ScanResult scan_result;
  try {
    if (archive_format_ == ArchiveFormat::Directory) {
      scan_directory(context, scan_result);
    } else {
      read_archive_file(context, path(), archive_format_, location, nullptr, scan_result);
    }
  } catch (const Error& error) {
    const bool must_be_archive =
        file_.named || archive_format_ == ArchiveFormat::Directory || has_archive_name(location.name());
    scan_result.file_reports.push_back(must_be_archive ? make_unreadable_report(location, error.message)
                                                       : make_skipped_report(location, kUnreadableArchiveReason));
  } catch (const ArchiveLimitError& error) {
    scan_result.file_reports.push_back(make_unreadable_report(location, error.what()));
  }
  return scan_result;
}

}  // namespace cuda_arch
