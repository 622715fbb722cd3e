#include "cli/archives/archive_format.h"

#include <archive.h>

#include <cerrno>
#include <new>

namespace cuda_arch {

ArchiveFormat detect_archive_format(std::string_view head) {
  if (head.starts_with("PK\3\4") || head.starts_with("PK\5\6")) return ArchiveFormat::Zip;
  if (head.size() >= 262 && head.substr(257, 5) == "ustar") return ArchiveFormat::Tar;
  if (head.starts_with("!<arch>\ndebian-binary")) return ArchiveFormat::Deb;
  if (head.starts_with("\xED\xAB\xEE\xDB")) return ArchiveFormat::Rpm;
  for (const char* magic : {"\x1F\x8B\x08", "BZh", "\x28\xB5\x2F\xFD", "\3757zXZ", "\x04\x22\x4D\x18"}) {
    if (head.starts_with(magic)) return ArchiveFormat::Compressed;
  }
  return ArchiveFormat::None;
}

ArchiveHandle create_archive_handle(ArchiveFormat archive_format, ArchiveAccess access) {
  ArchiveHandle handle(archive_read_new(), archive_read_free);
  archive* const reader = handle.get();
  if (reader == nullptr) throw std::bad_alloc();
  if (archive_format == ArchiveFormat::Zip) {
    (access == ArchiveAccess::Seekable ? archive_read_support_format_zip_seekable
                                       : archive_read_support_format_zip_streamable)(reader);
  } else if (archive_format == ArchiveFormat::Deb) {
    archive_read_support_format_ar(reader);
  } else {
    for (const auto enable_support :
         {archive_read_support_format_tar, archive_read_support_format_cpio, archive_read_support_filter_gzip,
          archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd,
          archive_read_support_filter_lz4, archive_read_support_filter_rpm}) {
      enable_support(reader);
    }
  }
  // One compressed file, such as libx.so.gz.
  if (archive_format == ArchiveFormat::Compressed) archive_read_support_format_raw(reader);
  errno = 0;
  return handle;
}

void throw_if_out_of_memory(archive* handle) {
  // A format reader may replace its filter's error with "Truncated input file", and the zstd filter does not report
  // ENOMEM. In both cases, `errno` still has the value that malloc set.
  if (errno == ENOMEM || archive_errno(handle) == ENOMEM) throw std::bad_alloc();
}

}  // namespace cuda_arch
