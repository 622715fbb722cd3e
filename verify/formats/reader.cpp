#include "verify/formats/reader.h"

#include <cerrno>
#include <cstring>

#include "probe/base/error.h"
#include "probe/base/system.h"

namespace cuda_arch {
namespace {

// The file is not memory-mapped: a mapped file that shrinks would crash the process, and a gigabyte of mapped pages
// would count as resident memory.
class FileSource : public Source {
 public:
  explicit FileSource(std::string path) : path_(std::move(path)) {
    errno = 0;
    const long long size = get_file_size(path_.c_str());
    if (size < 0) throw_read_error(errno != 0 ? std::strerror(errno) : "not a regular file");
    size_ = size;
  }
  ~FileSource() override { FileSource::release_resources(); }
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;

  uint64_t size() const override { return size_; }

  void read(uint64_t offset, char* out, size_t size) override {
    if (size > kMaxBlockBytes) return read_exactly(offset, out, size);
    if (offset < block_offset_ || offset + size > block_offset_ + block_size_) {
      // Headers are short and far apart, whereas tables are read sequentially.
      const bool is_sequential = offset >= block_offset_ && offset <= block_offset_ + block_size_ + kMinBlockBytes;
      size_t read_size = is_sequential || size > kMinBlockBytes ? kMaxBlockBytes : kMinBlockBytes;
      if (read_size > size_ - offset) read_size = size_ - offset;
      block_size_ = 0;
      block_.resize(kMaxBlockBytes);
      read_exactly(offset, block_.data(), read_size);
      block_offset_ = offset;
      block_size_ = read_size;
    }
    std::memcpy(out, block_.data() + (offset - block_offset_), size);
  }

  void release_resources() override {
    if (file_ != nullptr) std::fclose(file_);
    file_ = nullptr;
    std::string().swap(block_);
    block_size_ = 0;
  }

 private:
  static constexpr size_t kMinBlockBytes = 256;
  static constexpr size_t kMaxBlockBytes = 4096;

  std::FILE* get_open_file() {
    if (file_ == nullptr) file_ = open_file(path_.c_str(), "rb");
    if (file_ == nullptr) throw_read_error(std::strerror(errno));
    return file_;
  }

  void read_exactly(uint64_t offset, char* out, size_t size) {
    while (size > 0) {
      errno = 0;
      const size_t byte_count = read_at(get_open_file(), offset, out, size);
      if (byte_count == 0)
        throw_read_error(errno != 0 ? std::strerror(errno) : "the file was truncated during the read");
      offset += byte_count;
      out += byte_count;
      size -= byte_count;
    }
  }

  [[noreturn]] void throw_read_error(const char* reason) const {
    throw_error(ExitCode::BadInput, {"Cannot read ", sanitize_for_terminal(path_), ": ", reason,
                                     ".\n  Check the path and its permissions."});
  }

  std::string path_;
  std::FILE* file_ = nullptr;
  uint64_t size_ = 0;
  std::string block_;
  uint64_t block_offset_ = 0;
  size_t block_size_ = 0;
};

class MemorySource : public Source {
 public:
  explicit MemorySource(std::string bytes) : bytes_(std::move(bytes)) {}
  uint64_t size() const override { return bytes_.size(); }
  void read(uint64_t offset, char* out, size_t size) override { std::memcpy(out, bytes_.data() + offset, size); }

 private:
  std::string bytes_;
};

}  // namespace

Reader::Reader(std::shared_ptr<Source> source, const std::string& name)
    : source_(std::move(source)), name_(std::make_shared<const std::string>(name)), size_(source_->size()) {}

Reader Reader::from_file(const std::string& path) { return {std::make_shared<FileSource>(path), path}; }

Reader Reader::from_bytes(std::string bytes, const std::string& name) {
  return {std::make_shared<MemorySource>(std::move(bytes)), name};
}

void Reader::throw_corrupt(std::string_view detail) const {
  throw_error(ExitCode::BadInput, {sanitize_for_terminal(name()), ": truncated or corrupt file: ", detail,
                                   ".\n  Download or build the file again."});
}

void Reader::throw_corrupt(StrCatArgs detail) const { throw_corrupt(str_cat(detail)); }

std::string Reader::format_range_error(uint64_t offset, uint64_t size, const char* description) const {
  // A corrupt header can contain any 64-bit value, and str_cat formats integers as signed.
  return str_cat({description, " (offset ", std::to_string(offset), ", size ", std::to_string(size), ") exceeds ",
                  is_slice_ ? "the size of the enclosing range (" : "the file size (", size_, ")"});
}

Reader Reader::get_slice(uint64_t offset, uint64_t size, const char* description) const {
  check_range(offset, size, description);
  Reader copy = *this;
  copy.start_ += offset;
  copy.size_ = size;
  copy.is_slice_ = true;
  return copy;
}

Reader Reader::copy_with_name(const std::string& name) const {
  Reader copy = *this;
  copy.name_ = std::make_shared<const std::string>(name);
  copy.is_slice_ = false;
  return copy;
}

Reader Reader::to_big_endian() const {
  Reader copy = *this;
  copy.is_big_endian_ = true;
  return copy;
}

void Reader::read(uint64_t offset, char* out, size_t size) const {
  check_range(offset, size, "the referenced data");
  if (size != 0) source_->read(start_ + offset, out, size);
}

std::string Reader::read_bytes(uint64_t offset, size_t size) const {
  check_range(offset, size, "the referenced data");
  std::string out(size, '\0');
  read(offset, out.data(), size);
  return out;
}

std::string Reader::read_at_most(uint64_t offset, size_t size) const {
  if (offset >= size_) return {};
  return read_bytes(offset, size < size_ - offset ? size : size_ - offset);
}

std::string Reader::read_c_string(uint64_t offset) const {
  std::string text = read_at_most(offset, 128);
  if (text.find('\0') == std::string_view::npos) text = read_at_most(offset, 4096);
  text.resize(std::strlen(text.c_str()));
  return text;
}

uint64_t Reader::read_uint(uint64_t offset, int size) const {
  char raw[8];
  read(offset, raw, size);
  uint64_t value = 0;
  for (int i = 0; i < size; ++i)
    value = value << 8 | static_cast<unsigned char>(raw[is_big_endian_ ? i : size - 1 - i]);
  return value;
}

}  // namespace cuda_arch
