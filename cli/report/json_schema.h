// The objects of the public JSON output. The member names are the documented keys, in their documented order.
#pragma once

#include "cli/util/json.h"

// NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE supports ordered_json only from version 3.12 on. This macro generates its to_json.
#define CUDA_ARCH_DEFINE_TO_JSON(Type, ...)                                  \
  inline void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {  \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__)) \
  }

namespace cuda_arch::schema {

/// A string that is written as null if it is empty.
struct NullableString {
  std::string text;
};
inline void to_json(Json& value, const NullableString& string) { value = to_json_or_null(string.text); }

/// An element of `files`, without its last member: `results` or `containers`.
struct File {
  std::string path;
  NullableString package;
  NullableString platform;
  ArchSet images;
};
CUDA_ARCH_DEFINE_TO_JSON(File, path, package, platform, images)

/// An element of `unreadable` or of `passed_over`.
struct UncheckedFile {
  std::string path;
  std::string message;
};
CUDA_ARCH_DEFINE_TO_JSON(UncheckedFile, path, message)

struct Result {
  NullableString gpu;
  ComputeCapability cc;
  NullableString driver;
  std::string verdict;
  std::optional<int> error;
  NullableString excuse;  ///< The exemption.
  size_t containers;      ///< The number of fatbins.
  size_t missing;
  std::string reason;
  NullableString fix;
  NullableString command;
};
CUDA_ARCH_DEFINE_TO_JSON(Result, gpu, cc, driver, verdict, error, excuse, containers, missing, reason, fix, command)

struct FatbinEntry {
  ArchTarget image;
  std::string compression;
  uint64_t size;
  std::optional<PtxVersion> ptx_version;
};
CUDA_ARCH_DEFINE_TO_JSON(FatbinEntry, image, compression, size, ptx_version)

/// An element of `containers`.
struct Fatbin {
  NullableString section;
  NullableString member;
  NullableString source;
  std::string role;
  bool counts;
  std::vector<FatbinEntry> entries;
};
CUDA_ARCH_DEFINE_TO_JSON(Fatbin, section, member, source, role, counts, entries)

struct GpuSupport {
  ComputeCapability cc;
  std::string verdict;
  NullableString driver;
  uint64_t bytes;
};
CUDA_ARCH_DEFINE_TO_JSON(GpuSupport, cc, verdict, driver, bytes)

/// An element of `packages`.
struct DistributionSupport {
  std::string name;
  NullableString platform;
  std::vector<GpuSupport> gpus;
};
CUDA_ARCH_DEFINE_TO_JSON(DistributionSupport, name, platform, gpus)

}  // namespace cuda_arch::schema
