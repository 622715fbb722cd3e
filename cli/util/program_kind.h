// Identifies a build tool by the strings in its executable, so that its file name does not matter. The loader hook
// includes this file, so it uses the C library alone.
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "cli/util/hook_protocol.h"

namespace cuda_arch {

/// The values are the letters that the loader hook stores in its cache.
enum class ProgramKind : char { Other = 'o', CudaArch = 'a', Nvcc = 'n', CompilerCache = 'c', BuildTool = 'b' };

namespace detail {

struct ProgramSignature {
  ProgramKind kind;
  const char* strings[2];  ///< Both must occur. They are the variables and files that the program reads, or its banner.
};
inline constexpr ProgramSignature kProgramSignatures[] = {
    // First, because cuda-arch contains this table.
    {ProgramKind::CudaArch, {kSessionVariable, kNvccShimOption}},
    {ProgramKind::Nvcc, {"nvcc.profile", "Cuda compiler driver"}},
    {ProgramKind::CompilerCache, {"CCACHE_CONFIGPATH", "ccache.conf"}},
    {ProgramKind::BuildTool, {"MAKE_RESTARTS", "MAKEFLAGS"}},
    {ProgramKind::BuildTool, {".ninja_deps", "NINJA_STATUS"}},
};

// Returns the header of .rodata, or one that covers the whole file if it has no such section.
inline Elf64_Shdr find_read_only_data(const char* file, size_t size) {
  Elf64_Shdr whole_file{};
  whole_file.sh_size = size;
  Elf64_Ehdr header;
  std::memcpy(&header, file, sizeof header);
  if (header.e_shoff > size || header.e_shnum > (size - header.e_shoff) / sizeof(Elf64_Shdr) ||
      header.e_shstrndx >= header.e_shnum) {
    return whole_file;
  }
  const auto read_section = [&](size_t index) {
    Elf64_Shdr section;
    std::memcpy(&section, file + header.e_shoff + index * sizeof section, sizeof section);
    return section.sh_offset <= size && section.sh_size <= size - section.sh_offset ? section : Elf64_Shdr{};
  };
  const Elf64_Shdr names = read_section(header.e_shstrndx);
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr section = read_section(index);
    if (section.sh_name + sizeof ".rodata" <= names.sh_size &&
        std::memcmp(file + names.sh_offset + section.sh_name, ".rodata", sizeof ".rodata") == 0) {
      return section;
    }
  }
  return whole_file;
}

inline ProgramKind match_signatures(const char* file, size_t size) {
  if (std::memcmp(file, ELFMAG, SELFMAG) != 0) return ProgramKind::Other;
  const Elf64_Shdr data = find_read_only_data(file, size);
  const auto contains_string = [&](const char* string) {
    return memmem(file + data.sh_offset, data.sh_size, string, std::strlen(string)) != nullptr;
  };
  for (const ProgramSignature& signature : kProgramSignatures) {
    if (contains_string(signature.strings[0]) && contains_string(signature.strings[1])) return signature.kind;
  }
  return ProgramKind::Other;
}

}  // namespace detail

/// Returns `Other` for a script, and for a file that cannot be read.
inline ProgramKind identify_program(const char* path) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return ProgramKind::Other;
  struct stat status{};
  const size_t size = fstat(descriptor, &status) == 0 ? status.st_size : 0;
  void* file = size >= sizeof(Elf64_Ehdr) ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
  close(descriptor);
  if (file == MAP_FAILED) return ProgramKind::Other;
  const ProgramKind kind = detail::match_signatures(static_cast<const char*>(file), size);
  munmap(file, size);
  return kind;
}

}  // namespace cuda_arch
