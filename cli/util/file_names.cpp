#include "cli/util/file_names.h"

#include <format>
#include <utility>

#include "probe/base/file.h"
#include "probe/cuda/version.h"

namespace cuda_arch {
namespace {

constexpr const char* kCompressionExtensions = "gz bz2 xz zst lz4";

std::string_view get_extension(std::string_view name) {
  const size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? std::string_view() : name.substr(dot + 1);
}

}  // namespace

bool is_named_as_library(std::string_view name) {
  if (!is_shared_library_name(name)) return name.ends_with(".pyd");
  if (is_one_of(get_extension(name), "so dll pyd")) return true;
  // A versioned name also requires the "lib" prefix and a numeric version, which excludes libx.so.1.debug.
  return name.starts_with("lib") &&
         name.find_first_not_of("0123456789.", name.rfind(".so.") + 4) == std::string_view::npos;
}

bool is_named_as_gpu_code(std::string_view name) { return is_one_of(get_extension(name), "cubin fatbin"); }

bool has_text_extension(std::string_view name) { return is_one_of(get_extension(name), "py pyc pyi h hpp cuh"); }

std::string strip_compression_extension(std::string_view name) {
  const std::string_view extension = get_extension(name);
  if (is_one_of(extension, kCompressionExtensions)) name.remove_suffix(extension.size() + 1);
  return std::string(name);
}

bool has_code_name(std::string_view name) {
  const std::string decompressed_name = strip_compression_extension(name);
  const bool is_binary = is_named_as_library(decompressed_name) || is_named_as_gpu_code(decompressed_name) ||
                         is_one_of(get_extension(decompressed_name), "ptx a o");
  return is_one_of(get_extension(name), "whl conda egg jar") || (is_binary && decompressed_name.size() < name.size());
}

bool has_archive_name(std::string_view name) {
  return has_code_name(name) || is_one_of(get_extension(strip_compression_extension(to_lower(name))),
                                          "tar tgz tbz2 txz tzst zip deb rpm nupkg 7z rar sif sqsh");
}

bool is_below_directory(std::string_view path, std::string_view directory) {
  return std::format("/{}", path).contains(std::format("/{}/", directory));
}

bool is_in_python_installation(std::string_view path) {
  if (is_below_directory(path, "site-packages") || is_below_directory(path, "dist-packages")) return true;
  // The standard library: lib/python3.12.
  for (std::string_view parent; !path.empty();) {
    std::string_view component = consume_token(path, "/");
    const bool is_in_lib = std::exchange(parent, component) == "lib";
    if (is_in_lib && remove_prefix(component, "python") && !component.empty() && is_digit(component[0])) return true;
  }
  return false;
}

std::optional<CudaVersion> get_compat_driver_version(const Location& location) {
  std::string_view version = location.name();
  if (!remove_prefix(version, "libcuda.so.") || !version.contains('.')) return std::nullopt;
  // NVIDIA's packages and images use compat/ or a directory in it, and conda-forge uses cuda-compat/.
  const std::string directory = get_parent_directory(location.normalize().path());
  if (!is_one_of(get_base_name(directory), "compat cuda-compat") &&
      get_base_name(get_parent_directory(directory)) != "compat")
    return std::nullopt;
  const Driver driver = parse_driver(version);
  // A branch that probe/data/releases.inc lacks is newer than every row.
  return !driver.cuda && !driver.text.empty() ? get_newest_cuda() : driver.cuda;
}

}  // namespace cuda_arch
