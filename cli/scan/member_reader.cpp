#include "cli/scan/member_reader.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <cerrno>
#include <format>
#include <utility>

#include "cli/archives/stream_input.h"
#include "cli/archives/streamed_file.h"
#include "cli/scan/oci_layers.h"
#include "cli/scan/unknown_file.h"
#include "cli/util/file_names.h"
#include "probe/base/error.h"

namespace cuda_arch {
namespace {

constexpr size_t kMaxNestingDepth = 5;
constexpr int64_t kTarBlockBytes = 512;
constexpr size_t kMaxBufferedZipBytes = size_t{8} << 20;

std::string normalize_member_path(const char* raw) {
  std::string_view name = raw != nullptr ? raw : "";
  while (remove_prefix(name, "./") || remove_prefix(name, "/") || remove_suffix(name, "/")) {
  }
  return std::string(name);
}

class MemberReader {
 public:
  MemberReader(const ArchiveScanContext& context, archive* handle, Location location, ScanResult& scan_result,
               Layer* layer)
      : context_(context), handle_(handle), location_(std::move(location)), scan_result_(scan_result), layer_(layer) {}

  void read_all_members(int open_status) {
    if (open_status != ARCHIVE_OK) throw_libarchive_error();
    uint64_t claimed_index = is_outermost() ? context_.outermost.next_member_index++ : 0;
    for (uint64_t index = 0;; ++index) {
      archive_entry* entry = nullptr;
      errno = 0;
      const int status = archive_read_next_header(handle_, &entry);
      if (status == ARCHIVE_EOF) return check_end_marker();
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) throw_libarchive_error();
      if (is_outermost() && index != claimed_index) continue;
      read_member(entry);
      if (is_outermost()) claimed_index = context_.outermost.next_member_index++;
    }
  }

 private:
  [[noreturn]] void throw_corrupt(std::string_view cause) const {
    throw_error(ExitCode::BadInput,
                std::format("{}: truncated or corrupt file: {}.\n  Download or save the file again.",
                            sanitize_for_terminal(format_location(location_)), cause));
  }

  // Reports the failure of the last libarchive call. libarchive reports a failure of its input as corruption, so the
  // other causes are tested first.
  [[noreturn]] void throw_libarchive_error() const {
    throw_if_out_of_memory(handle_);
    if (context_.outermost.remaining_bytes < 0) throw_expansion_error();
    const char* cause = archive_error_string(handle_);
    throw_corrupt(cause != nullptr ? sanitize_for_terminal(cause) : "the archive cannot be read");
  }

  [[noreturn]] void throw_expansion_error() const {
    throw ArchiveLimitError(
        std::format("{}: the extracted size exceeds the limit of {} GiB plus {} times the archive size.\n"
                    "  If you trust the archive, extract it and check the directory.",
                    sanitize_for_terminal(context_.outermost.path), kBaseExpansionBytes >> 30, kMaxExpansionRatio));
  }

  bool is_outermost() const { return !location_.is_in_archive(); }
  bool is_in_format(int format) const { return (archive_format(handle_) & ARCHIVE_FORMAT_BASE_MASK) == format; }
  bool is_zip() const { return is_in_format(ARCHIVE_FORMAT_ZIP); }

  // libarchive accepts a tar archive that is truncated between two members. A complete one ends with a block of zeros.
  // Some image builders omit that block from a layer, but the enclosing archive records a layer's length.
  void check_end_marker() const {
    if (!is_outermost() || !is_in_format(ARCHIVE_FORMAT_TAR)) return;
    if (const int64_t offset = archive_filter_bytes(handle_, 0); offset == archive_read_header_position(handle_))
      throw_corrupt(std::format("the end-of-archive marker is missing at offset {}", offset));
  }

  std::string get_member_path(archive_entry* entry) const {
    if (is_in_format(ARCHIVE_FORMAT_RAW)) return strip_compression_extension(location_.name());
    const char* path = archive_entry_pathname(entry);
    return normalize_member_path(path != nullptr ? path : archive_entry_pathname_utf8(entry));
  }

  void charge_expansion(int64_t bytes) const {
    if (bytes <= context_.outermost.remaining_bytes && context_.outermost.remaining_bytes.fetch_sub(bytes) >= bytes)
      return;
    context_.outermost.remaining_bytes = -1;
    throw_expansion_error();
  }

  std::string_view decompress_chunk() {
    if (inflater_) {
      const std::string_view bytes = inflater_->read_chunk();
      inflated_size_ += bytes.size();
      has_archive_error_ = inflater_->is_corrupt() || inflated_size_ > declared_size_ ||
                           (bytes.empty() && inflated_size_ != declared_size_);
      if (!has_archive_error_) return bytes;
      throw_corrupt(std::format("the member does not match the size ({}) or CRC-32 in its header, after {} bytes",
                                declared_size_, inflated_size_));
    }
    errno = 0;
    const la_ssize_t size = archive_read_data(handle_, buffer_.data(), buffer_.size());
    has_archive_error_ = size < 0;
    if (has_archive_error_) throw_libarchive_error();
    return {buffer_.data(), static_cast<size_t>(size)};
  }

  std::string_view read_chunk() {
    const std::string_view bytes = decompress_chunk();
    if (!is_size_charged_) charge_expansion(static_cast<int64_t>(bytes.size()));
    context_.progress.byte_count += bytes.size();
    return bytes;
  }

  // libarchive has just read the member's header, so its file offset is that of the member's data.
  void select_inflater(uint64_t size) {
    constexpr uint64_t kMinInflaterBytes = uint64_t{32} << 10;
    const bool use_inflater = is_outermost() && is_zip() && size >= kMinInflaterBytes;
    inflater_ =
        use_inflater ? make_zip_member_inflater(context_.outermost.path, archive_filter_bytes(handle_, -1)) : nullptr;
    inflated_size_ = 0;
    declared_size_ = size;
  }

  void fill_buffer(std::string& bytes, size_t size) {
    for (size_t previous_size = std::string_view::npos; bytes.size() < size && bytes.size() != previous_size;) {
      previous_size = bytes.size();
      bytes += read_chunk();
    }
  }

  void read_member(archive_entry* entry) {
    const std::string name = get_member_path(entry);
    ++context_.progress.file_count;
    is_size_charged_ = archive_entry_size_is_set(entry) != 0;
    const int64_t size = is_size_charged_ ? std::max<int64_t>(archive_entry_size(entry), 0) : 0;
    charge_expansion(size);
    // The header counts too, which bounds the memory of the recorded paths.
    charge_expansion(kTarBlockBytes + std::ssize(name));
    if (archive_entry_filetype(entry) == AE_IFDIR) return;
    if (layer_ != nullptr) record_layer_member(*layer_, name);
    if (const char* target = archive_entry_hardlink(entry)) {
      if (layer_ != nullptr) layer_->hard_links.emplace(normalize_member_path(target), name);
      // In an rpm, the last hard link of a file has the data.
      if (size > 0) read_file_or_report_error(name, size);
    } else if (const char* link = archive_entry_symlink(entry)) {
      if (may_be_image() && is_layer_name(name)) scan_result_.symlinks[name] = link;
    } else if (archive_entry_filetype(entry) == AE_IFREG && !get_base_name(name).starts_with(".wh.")) {
      read_file_or_report_error(name, size);
    }
  }

  void read_file_or_report_error(const std::string& name, uint64_t size) {
    const Location member = location_.get_member(name);
    try {
      select_inflater(size);
      read_file(member, size);
    } catch (const Error& error) {
      if (has_archive_error_ && !is_zip()) throw;
      scan_result_.file_reports.push_back(make_unreadable_report(
          member,
          has_archive_error_ ? std::format("{} in {}", sanitize_for_terminal(name), error.message) : error.message));
      has_archive_error_ = false;
    }
  }

  bool may_be_image() const { return layer_ == nullptr && !is_zip(); }

  // A root file system contains many archives that are only data.
  bool is_root_file_system() const { return layer_ != nullptr && is_standard_layer_name(location_.path()); }

  void read_file(const Location& member, uint64_t size) {
    const std::string& name = member.path();
    const bool is_image_member = may_be_image() && (is_manifest_name(name) || is_layer_name(name));
    std::string bytes;
    if (const MetadataKind kind = get_metadata_kind(member); kind != MetadataKind::None) {
      if (kind != MetadataKind::CompatDriver) fill_buffer(bytes, kMaxMetadataBytes + 1);
      if (bytes.size() > kMaxMetadataBytes)
        throw_error(ExitCode::BadInput, format_size_limit_error(member, kMaxMetadataBytes));
      return scan_result_.metadata_files.push_back(parse_metadata(member, bytes));
    }
    if (has_text_extension(name)) return;
    fill_buffer(bytes, kFormatDetectionBytes);
    const std::string_view head = std::string_view(bytes).substr(0, kFormatDetectionBytes);
    const FileFormat format = detect_format(head);
    const ArchiveFormat archive_format = detect_archive_format(head);
    if (archive_format != ArchiveFormat::None) {
      if (skip_data_archive(member, is_root_file_system() || is_in_python_installation(name),
                            scan_result_.file_reports))
        return;
      read_nested_archive(std::move(bytes), archive_format, member,
                          is_image_member && is_layer_name(name) ? &scan_result_.layers[name] : nullptr);
    } else if (format != FileFormat::Unknown && format != FileFormat::Foreign) {
      const StreamedFile file{std::move(bytes), [this] { return read_chunk(); }, size, format_location(member)};
      check_binary(read_streamed_binary(file, member.name(), get_read_depth(context_.request)), member,
                   context_.request, scan_result_.file_reports);
    } else if (is_image_member && (is_manifest_name(name) || head.find_first_not_of('\0') == std::string_view::npos)) {
      fill_buffer(bytes, kMaxManifestBytes + 1);
      record_image_member(member, bytes, scan_result_);
    } else if (is_in_format(ARCHIVE_FORMAT_RAW) && has_archive_name(location_.name())) {
      fill_buffer(bytes, kMaxManifestBytes);
      report_unknown_file(member, bytes, is_outermost() ? FileOrigin::ByName : FileOrigin::Discovered,
                          scan_result_.file_reports);
    } else if (format == FileFormat::Unknown) {
      report_unknown_file(member, head, FileOrigin::Discovered, scan_result_.file_reports);
    }
  }

  void read_nested_archive(std::string bytes, ArchiveFormat archive_format, const Location& member, Layer* layer) {
    if (member.members.size() >= kMaxNestingDepth) {
      throw ArchiveLimitError(
          std::format("{}: archives are nested more than {} deep.\n"
                      "  If you trust the archive, extract the outer levels and check their contents.",
                      sanitize_for_terminal(format_location(member)), kMaxNestingDepth));
    }
    if (archive_format == ArchiveFormat::Zip) fill_buffer(bytes, kMaxBufferedZipBytes);
    const bool is_buffered = archive_format == ArchiveFormat::Zip && bytes.size() < kMaxBufferedZipBytes;
    StreamInput input(bytes, [this] { return read_chunk(); });
    const ArchiveHandle inner =
        create_archive_handle(archive_format, is_buffered ? ArchiveAccess::Seekable : ArchiveAccess::Stream);
    ScanResult nested_result;
    try {
      const int open_status =
          is_buffered ? archive_read_open_memory(inner.get(), bytes.data(), bytes.size()) : input.open_archive(inner);
      MemberReader(context_, inner.get(), member, nested_result, layer).read_all_members(open_status);
      apply_image_layers(member, nested_result);
    } catch (const Error& error) {
      // An archive in a wheel is data, and may be a deliberately corrupt test input.
      const bool must_be_archive =
          layer != nullptr || (has_archive_name(member.name()) && !location_.name().ends_with(".whl"));
      if (!input.has_exception())
        nested_result.file_reports.push_back(must_be_archive ? make_unreadable_report(member, error.message)
                                                             : make_skipped_report(member, kUnreadableArchiveReason));
    }
    merge_scan_result(scan_result_, std::move(nested_result));
    input.rethrow_exception();
  }

  const ArchiveScanContext& context_;
  archive* handle_;
  Location location_;
  ScanResult& scan_result_;
  Layer* layer_;
  std::string buffer_ = std::string(size_t{64} << 10, '\0');
  std::unique_ptr<Inflater> inflater_;  ///< Null if libarchive decompresses the current member.
  uint64_t inflated_size_ = 0;
  uint64_t declared_size_ = 0;
  bool is_size_charged_ = false;    ///< The member's declared size was already counted toward the expansion limit.
  bool has_archive_error_ = false;  ///< The current error is in this archive, and not in the member's content.
};

}  // namespace

void read_members(const ArchiveScanContext& context, archive* handle, int open_status, const Location& location,
                  Layer* layer, ScanResult& scan_result) {
  MemberReader(context, handle, location, scan_result, layer).read_all_members(open_status);
}

bool skip_data_archive(const Location& location, bool is_installed, FileReports& file_reports) {
  if (!is_installed || has_code_name(location.name())) return false;
  if (has_archive_name(location.name()))
    file_reports.push_back(make_skipped_report(location, "data file of an installed package"));
  return true;
}

}  // namespace cuda_arch
