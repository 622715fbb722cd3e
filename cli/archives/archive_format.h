// The supported archive formats, and their libarchive readers.
#pragma once

#include <memory>
#include <string_view>

struct archive;

namespace cuda_arch {

/// `Directory` is an extracted container image.
enum class ArchiveFormat { None, Zip, Tar, Compressed, Deb, Rpm, Directory };
/// Detects the format from the first bytes of a file. Never returns `Directory`.
ArchiveFormat detect_archive_format(std::string_view head);

using ArchiveHandle = std::unique_ptr<archive, int (*)(archive*)>;
/// The seekable zip reader uses the central directory, and so detects a truncated file.
enum class ArchiveAccess { Seekable, Stream };
/// Returns a reader that is not yet open, and clears `errno` for `throw_if_out_of_memory`.
ArchiveHandle create_archive_handle(ArchiveFormat archive_format, ArchiveAccess access);

/// Throws `std::bad_alloc` if the last call on `handle` failed to allocate memory. Clear `errno` before that call.
void throw_if_out_of_memory(archive* handle);

}  // namespace cuda_arch
