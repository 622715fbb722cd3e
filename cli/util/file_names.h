// Classification of files by their names and paths.
#pragma once

#include "cli/util/location.h"
#include "probe/cuda/version_number.h"

namespace cuda_arch {

/// True for *.so, *.dll, *.pyd and lib*.so.VERSION.
bool is_named_as_library(std::string_view name);
/// True for *.cubin and *.fatbin.
bool is_named_as_gpu_code(std::string_view name);
/// True for Python files and C++ headers, which make up most of an environment and are never opened.
bool has_text_extension(std::string_view name);
/// Whether `name` has the extension of a package, an archive or a compressed binary.
bool has_archive_name(std::string_view name);
/// Whether `name` is that of an archive whose contents are executed: a wheel, a jar or a compressed library.
bool has_code_name(std::string_view name);
/// Whether `path` is below site-packages, dist-packages or Python's standard library.
bool is_in_python_installation(std::string_view path);
/// Whether `directory`, a relative path, occurs as whole components among the parent directories of `path`.
bool is_below_directory(std::string_view path, std::string_view directory);
/// Returns "libx.so" for "libx.so.gz".
std::string strip_compression_extension(std::string_view name);
/// Returns the CUDA version of a forward-compatibility driver (compat/libcuda.so.580.95.05), or nothing for other
/// files.
std::optional<CudaVersion> get_compat_driver_version(const Location& location);

}  // namespace cuda_arch
