#include "probe/plan/compression.h"

#include "probe/base/error.h"

namespace cuda_arch {
namespace {

constexpr CudaVersion kFirstCudaWithCompressMode{12, 8};

[[noreturn]] void throw_size_mode_error(const Plan& plan, StrCatArgs cause, StrCatArgs fix) {
  throw_error(ExitCode::Incompatible, {"GPU code cannot be compressed for size: ", str_cat(cause), ".\n  ",
                                       str_cat(fix), "\n  or use the mode that every driver supports: ",
                                       format_setting_option(plan.settings, "AUTO_ARCH_COMPRESS"), "ON"});
}

}  // namespace

std::string format_compression_flags(const Plan& plan, std::string_view separator) {
  const Toolkit& toolkit = plan.toolkit;
  if (plan.settings.compression == Compression::Off || !toolkit.version) return {};
  // The default mode is LZ4 before CUDA 13. Since CUDA 13 it is zstd, which every CUDA 13 driver supports.
  std::string compress_all =
      toolkit.clang ? str_cat({"-Xcuda-fatbinary", separator, "--compress-all"}) : "-Xfatbin=-compress-all";
  if (plan.settings.compression == Compression::On) return compress_all;
  if (toolkit.clang || *toolkit.version < kFirstCudaWithCompressMode) {
    throw_size_mode_error(plan,
                          {toolkit.clang ? "clang with " : "", "CUDA ", format_toolkit_version(toolkit),
                           " has no --compress-mode option"},
                          {"Use nvcc from CUDA ", format_version(kFirstCudaWithCompressMode), " or newer"});
  }
  for (const Gpu& gpu : plan.gpus) {
    if (driver_supports_zstd(gpu.driver.cuda)) continue;
    throw_size_mode_error(
        plan, {describe_gpu(gpu), " has ", describe_driver(gpu.driver), ", which cannot decompress zstd (error 200)"},
        {"Update the driver to ", format_driver_release(kFirstZstdDriver), " or newer"});
  }
  return str_cat({compress_all, separator, "--compress-mode=size"});
}

}  // namespace cuda_arch
