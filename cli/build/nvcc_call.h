// Parses nvcc's command line.
#pragma once

#include <functional>
#include <map>

#include "cli/util/text_format.h"
#include "probe/audit/flags.h"

namespace cuda_arch {

/// Returns the contents of an options file, or an empty string if the file cannot be read.
using OptionsFileReader = std::function<std::string(const std::string& path)>;

/// Returns an empty string for a file that cannot be read: nvcc reports that error itself.
std::string read_options_file(const std::string& path);

struct NvccCommand {
  Strings arguments;            ///< Without argv[0].
  std::string prepend_flags{};  ///< The value of NVCC_PREPEND_FLAGS.
  std::string append_flags{};   ///< The value of NVCC_APPEND_FLAGS.
};

/// The last compilation phase that a call runs.
enum class Phase { Link, DeviceLink, Library, Object, Fatbin, Cubin, Ptx, OptixIr, LtoIr, Preprocess };

struct NvccCall {
  /// The command without architecture flags and -dlto. A filtered copy replaces each options file that contained any.
  NvccCommand stripped_command;
  std::map<std::string, std::string> options_file_copies;  ///< The contents by path. The caller must write them.
  ArchFlags arch_flags;
  bool has_lto_option = false;  ///< The command contains -dlto or -lto.
  Phase phase = Phase::Link;
  bool uses_lto = false;              ///< Through -dlto, or through a target such as lto_80.
  bool has_cubin_beside_lto = false;  ///< As in code=[sm_80,lto_80].
  bool dry_run = false;
  Strings inputs;
  std::string output;            ///< The value of -o.
  std::string output_directory;  ///< The value of -odir.
};

/// The paths in the result's `options_file_copies` begin with `copy_prefix`.
NvccCall parse_nvcc(const NvccCommand& command, const OptionsFileReader& read_file, std::string_view copy_prefix);
/// Whether `source` is one of the files that CMake compiles to identify a CUDA compiler.
bool is_cmake_compiler_test(std::string_view source);
/// Whether any input is a source file, as opposed to an object or a library.
bool has_source(const NvccCall& call);
/// Returns the paths of the files with GPU code that `call` writes.
Strings get_outputs(const NvccCall& call);

}  // namespace cuda_arch
