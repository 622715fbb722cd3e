// The GPU code in one file. docs/formats.md describes the file formats.
#pragma once

#include <vector>

#include "probe/base/file.h"
#include "probe/cuda/architecture.h"
#include "verify/formats/nvidia.h"
#include "verify/formats/reader.h"

namespace cuda_arch {

enum class Codec : char { None, Lz4, Zstd, Other };

/// One image in a fatbin.
struct FatbinEntry {
  ArchTarget image;
  Codec codec = Codec::None;
  bool new_abi = false;                     ///< The image is a cubin with ELF ABI version 8.
  std::optional<PtxVersion> ptx_version{};  ///< Set only for PTX.
  /// The number of bytes from the source file's name to the payload, or 0 if the entry records no name.
  uint32_t name_distance = 0;
  uint64_t offset = 0;  ///< The payload's offset in the fatbin's SectionView.
  uint64_t stored_size = 0;
  uint64_t decompressed_size = 0;
  /// With `nvcc --concat`, a group of images shares one payload. This is its decompressed size, or 0 without a group.
  uint64_t group_size = 0;
  uint64_t offset_in_group = 0;  ///< The image's offset in the group's decompressed payload.
};

enum class FatbinRole : char {
  Ordinary,
  Relocatable,  ///< The output of separable compilation.
  Linked,       ///< The output of a device link of relocatable fatbins.
  Embedded,     ///< Data outside the standard sections, which the host code loads explicitly.
};

/// A section, or a whole file, that contains fatbins.
struct SectionView {
  Reader bytes;
  std::string section;
  std::string member;  ///< The name of the static archive's member that contains the section, if any.
  Reader elf{};        ///< The ELF file that contains the section, if any.
  uint64_t address = 0;
  size_t section_index = 0;  ///< The index in the section header table of `elf`.
  bool incremental = false;  ///< Microsoft's incremental linker may have left padding between the fatbins.
};

/// The images of one source file. The driver selects one image from each fatbin.
struct Fatbin {
  std::vector<FatbinEntry> entries;
  FatbinRole role = FatbinRole::Ordinary;
  size_t section_index = 0;  ///< The index in `Binary::sections`.
  uint64_t offset = 0;
  uint64_t size = 0;
};

/// The platform of a file's host code.
struct Host {
  enum Processor : char { Unknown, X86_64, Aarch64 };
  Processor processor = Unknown;
  bool windows = false;
};
/// Returns a name such as "linux-x86_64", or "" for an unknown processor.
std::string format_platform(Host host);

struct Binary {
  std::vector<SectionView> sections;
  std::vector<Fatbin> fatbins;
  bool standalone = false;               ///< A .fatbin, .cubin or .ptx file, which has no host code.
  bool is_executable = false;            ///< An ELF executable.
  const NvidiaFile* nvidia = nullptr;    ///< The row that matches the file name or DT_SONAME, or null.
  std::optional<CudaVersion> runtime{};  ///< The version in the name of the libcudart in DT_NEEDED.
  Host host;
};

enum class FileFormat { Unknown, Elf, Archive, Coff, Fatbin, Ptx, Foreign };
constexpr size_t kFormatDetectionBytes = 4096;
/// Detects the format from `head`, a file's first bytes. Returns `Foreign` for a known format that has no GPU code.
FileFormat detect_format(std::string_view head);

enum class ReadDepth {
  Verdict,  ///< Skips the data sections of an NVIDIA library whose standard sections contain code.
  Everything,
};

/// Buffers the members of a static archive that can only be read sequentially.
class MemberStore {
 public:
  virtual ~MemberStore() = default;
  /// Returns a random-access copy of `member`, which is the archive's next member.
  virtual Reader buffer_member(const Reader& member) = 0;
  /// Frees the bytes of `section_view` that a compatibility check does not read.
  virtual void compact_section(SectionView& section_view) = 0;
};

/// Reads the fatbin headers of `file`, whose file name is `name`. The members of a thin archive are relative to
/// `directory`, which ends in a slash; they are skipped if `directory` is null.
Binary read_binary(const Reader& file, std::string_view name, ReadDepth depth = ReadDepth::Verdict,
                   const std::string* directory = nullptr, MemberStore* store = nullptr);
Binary read_binary_file(const std::string& path, ReadDepth depth = ReadDepth::Verdict);

/// The dynamic section of an ELF file, or the import tables of a PE file.
struct DynamicDependencies {
  uint32_t machine = 0;  ///< The header's machine type, or 0 if the file is neither ELF nor PE.
  bool windows = false;
  std::vector<std::string> libraries;
  std::string soname;
  std::string rpath;
  std::string runpath;
};
DynamicDependencies read_dynamic_dependencies(const Reader& file);

/// Returns the targets of the images in `fatbin`.
ArchSet get_fatbin_targets(const Fatbin& fatbin);

}  // namespace cuda_arch
