// The environment variables, file names and options that cuda-arch shares with its preloaded libraries.
#pragma once

namespace cuda_arch {

/// Names the file to which the loader hook appends the path of each loaded object.
constexpr const char* kLoadLogVariable = "CUDA_ARCH_LOAD_LOG";
/// Names the session directory of a wrapped build.
constexpr const char* kSessionVariable = "CUDA_ARCH_SESSION";
/// The link in the session directory to the shim, which runs instead of compilers and linkers.
constexpr const char* kShimLink = "/shim";
/// The shim's command line is: cuda-arch --shim-for-nvcc REAL_PROGRAM ARGV0 ARGUMENTS...
constexpr const char* kNvccShimOption = "--shim-for-nvcc";
constexpr const char* kCacheShimOption = "--shim-for-cache";
constexpr const char* kLinkerShimOption = "--shim-for-linker";
constexpr const char* kClangShimOption = "--shim-for-clang";
/// Set for a compiler cache that cuda-arch has started, and for its children, so that it is not intercepted again.
constexpr const char* kCacheStateVariable = "CUDA_ARCH_CACHE_STATE";
/// In the session directory: a link to the library that is preloaded into a build tool, and that library's log.
constexpr const char* kStatLibraryLink = "/stat-log.so";
constexpr const char* kStatLog = "/stat-log";
/// A path in LD_PRELOAD cannot contain a space, so its first entry names that library by an open file descriptor.
constexpr const char* kDescriptorPathPrefix = "/proc/self/fd/";

}  // namespace cuda_arch
