// Every byte of an inspected file is read through a Reader, which checks the bounds of each access.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "probe/base/text.h"

namespace cuda_arch {

/// Random-access bytes. A Reader never requests a range that exceeds `size()`.
class Source {
 public:
  virtual ~Source() = default;
  virtual uint64_t size() const = 0;
  virtual void read(uint64_t offset, char* out, size_t size) = 0;
  /// Releases the file descriptor and the buffer until the next read. A thin archive can name thousands of files.
  virtual void release_resources() {}
  /// Whether the range has its original bytes. Only parts of a large streamed file are retained; the rest reads as
  /// zeros.
  virtual bool is_retained(uint64_t /*offset*/, uint64_t /*size*/) const { return true; }
  /// Returns the first offset at or after `offset` whose byte may be nonzero.
  virtual uint64_t find_next_data(uint64_t offset) const { return offset; }
};

/// The offset and the size, in bytes, of an unsigned integer in a header.
struct Field {
  uint64_t offset;
  int size;
};

/// A little-endian header of a fixed size, copied with one read. The bounds of its fields are checked at compile time.
template <size_t Size>
struct Record {
  template <const Field& kField>
  uint64_t get_field() const {
    static_assert(kField.offset + kField.size <= Size);
    uint64_t value = 0;
    for (size_t i = kField.size; i-- > 0;) value = value << 8 | static_cast<unsigned char>(bytes[kField.offset + i]);
    return value;
  }
  char bytes[Size];
};

/// A byte range of a Source. Offsets are relative to the start of the range. An access outside the range throws the
/// error of `throw_corrupt`.
class Reader {
 public:
  Reader() = default;
  Reader(std::shared_ptr<Source> source, const std::string& name);

  static Reader from_file(const std::string& path);
  static Reader from_bytes(std::string bytes, const std::string& name);

  uint64_t size() const { return size_; }
  const std::string& name() const { return *name_; }
  Source& source() const { return *source_; }
  /// Whether the source retains every byte of the range.
  bool is_complete() const { return source_->is_retained(start_, size_); }
  uint64_t find_next_data(uint64_t offset) const { return source_->find_next_data(start_ + offset) - start_; }

  bool contains_range(uint64_t offset, uint64_t size) const { return offset <= size_ && size <= size_ - offset; }
  /// Throws unless `contains_range(offset, size)`. `description` names the range in the error: "the section header
  /// table".
  void check_range(uint64_t offset, uint64_t size, const char* description) const {
    if (!contains_range(offset, size)) throw_corrupt(format_range_error(offset, size, description));
  }
  /// Returns "the section header table (offset 81920, size 1984) exceeds the file size (4096)".
  std::string format_range_error(uint64_t offset, uint64_t size, const char* description) const;

  /// Returns a reader for a subrange, after `check_range`.
  Reader get_slice(uint64_t offset, uint64_t size, const char* description) const;
  Reader get_empty_slice() const { return get_slice(0, 0, ""); }
  /// Returns a copy that errors report as a file named `name`, such as an archive member.
  Reader copy_with_name(const std::string& name) const;
  /// Returns a copy that reads big-endian integers.
  Reader to_big_endian() const;

  void read(uint64_t offset, char* out, size_t size) const;
  std::string read_bytes(uint64_t offset, size_t size) const;
  template <size_t Size>
  Record<Size> read_record(uint64_t offset) const {
    Record<Size> record;
    read(offset, record.bytes, Size);
    return record;
  }
  /// Returns `size` bytes, or fewer at the end of the range.
  std::string read_at_most(uint64_t offset, size_t size) const;
  /// Returns the text up to a NUL byte or the end of the range, truncated to 4096 bytes.
  std::string read_c_string(uint64_t offset) const;
  /// Reads an unsigned integer of `size` bytes, which is at most 8.
  uint64_t read_uint(uint64_t offset, int size) const;
  /// Reads a field of the header at `header_offset`.
  uint64_t read_field(Field field, uint64_t header_offset = 0) const {
    return read_uint(header_offset + field.offset, field.size);
  }
  uint32_t read_u8(uint64_t offset) const { return static_cast<uint32_t>(read_uint(offset, 1)); }
  uint32_t read_u16(uint64_t offset) const { return static_cast<uint32_t>(read_uint(offset, 2)); }
  uint32_t read_u32(uint64_t offset) const { return static_cast<uint32_t>(read_uint(offset, 4)); }
  uint64_t read_u64(uint64_t offset) const { return read_uint(offset, 8); }

  /// Both overloads throw `Error` with the message "NAME: truncated or corrupt file: DETAIL." and a suggested fix.
  [[noreturn]] void throw_corrupt(std::string_view detail) const;
  [[noreturn]] void throw_corrupt(StrCatArgs detail) const;

 private:
  std::shared_ptr<Source> source_;
  std::shared_ptr<const std::string> name_;
  uint64_t start_ = 0;
  uint64_t size_ = 0;
  bool is_big_endian_ = false;
  bool is_slice_ = false;  ///< The range is only a part of the file that `name_` names.
};

}  // namespace cuda_arch
