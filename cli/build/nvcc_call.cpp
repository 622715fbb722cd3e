#include "cli/build/nvcc_call.h"

#include <algorithm>
#include <filesystem>
#include <format>
#include <ranges>

#include "probe/base/file.h"
#include "probe/base/system.h"
#include "verify/link/link_line.h"

namespace cuda_arch {
namespace {

constexpr int kMaxOptionsFileDepth = 15;

bool takes_value(std::string_view option) {
  struct OptionNames {
    std::string_view long_name;
    std::string_view short_name;
  };
  static constexpr OptionNames kOptions[] = {
#include "cli/build/nvcc_value_options.inc"
  };
  const auto has_name = [option](OptionNames names) { return names.long_name == option || names.short_name == option; };
  return option.starts_with('-') && std::ranges::any_of(kOptions, has_name);
}

// Whether the architecture `flags` name a cubin in a `code` list. `-arch=sm_80` beside -dlto generates none.
bool has_cubin_code(std::string_view flags) {
  while (!flags.empty()) {
    std::string_view value = consume_token(flags, " ");
    if (!is_one_of(consume_token(value, "="), "-arch --gpu-architecture") && value.contains("sm_")) return true;
  }
  return false;
}

struct PhaseOptions {
  const char* options;
  Phase phase;
  const char* extension;  ///< The extension of each input's default output, or null if the inputs have no such output.
};
// A later row overrides an earlier one: -dlink -cubin writes a cubin, and -c -M writes only text.
constexpr PhaseOptions kPhaseOptions[] = {
    {"-dlink --device-link", Phase::DeviceLink, nullptr},
    {"-lib --lib", Phase::Library, nullptr},
    {"-c --compile -dc --device-c -dw --device-w", Phase::Object, ".o"},
    {"-fatbin --fatbin", Phase::Fatbin, ".fatbin"},
    {"-cubin --cubin", Phase::Cubin, ".cubin"},
    {"-ptx --ptx", Phase::Ptx, ".ptx"},
    {"-optix-ir --optix-ir", Phase::OptixIr, nullptr},
    {"-ltoir --ltoir", Phase::LtoIr, nullptr},
    {"-E --preprocess -M --generate-dependencies -MM --generate-nonsystem-dependencies -cuda --cuda", Phase::Preprocess,
     nullptr},
};

std::string join_arguments(const Strings& arguments) {
  return arguments | std::views::join_with(' ') | std::ranges::to<std::string>();
}

class NvccParser {
 public:
  NvccParser(const OptionsFileReader& read_file, std::string_view copy_prefix)
      : read_file_(read_file), copy_prefix_(copy_prefix) {}

  NvccCall parse_command(const NvccCommand& command) {
    call_.stripped_command.prepend_flags = parse_flags_variable(command.prepend_flags);
    call_.stripped_command.arguments = parse_arguments(command.arguments, command.arguments, 0);
    call_.stripped_command.append_flags = parse_flags_variable(command.append_flags);
    call_.arch_flags = parse_arch_flags(arch_flag_text_);
    call_.uses_lto = call_.has_lto_option || arch_flag_text_.contains("lto_");
    call_.has_cubin_beside_lto = call_.uses_lto && has_cubin_code(arch_flag_text_);
    return call_;
  }

 private:
  // nvcc splits NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS at whitespace, and supports no quoting in them.
  std::string parse_flags_variable(const std::string& value) {
    Strings arguments;
    for (std::string_view rest = value; !rest.empty();) {
      if (const std::string_view token = consume_token(rest, " \t\n"); !token.empty()) arguments.emplace_back(token);
    }
    const Strings remaining = parse_arguments(arguments, arguments, 0);
    return remaining == arguments ? value : join_arguments(remaining);
  }

  // `quoted_arguments` are the same `arguments` with their original quotes. Returns the quoted arguments that
  // remain in the stripped command.
  Strings parse_arguments(const Strings& arguments, const Strings& quoted_arguments, int depth) {
    Strings remaining;
    for (size_t index = 0; index < arguments.size(); ++index) {
      const size_t option_index = index;
      std::string_view value = arguments[index];
      const std::string_view name = consume_token(value, "=");
      if (name == arguments[index] && index + 1 < arguments.size() && takes_value(name)) value = arguments[++index];
      const std::string new_value =
          is_one_of(name, "-optf --options-file") ? parse_options_files(value, depth) : std::string(value);
      if (is_architecture_option(name)) {
        add_arch_flag(name, value);
      } else if (is_one_of(name, "-dlto --dlink-time-opt -lto --lto")) {
        call_.has_lto_option = true;
      } else if (new_value != value) {
        remaining.insert(remaining.end(), {"--options-file", new_value});
      } else {
        record_argument(arguments[option_index], name, value);
        for (size_t i = option_index; i <= index; ++i) remaining.push_back(quoted_arguments[i]);
      }
    }
    return remaining;
  }

  void add_arch_flag(std::string_view name, std::string_view value) {
    append_list_item(arch_flag_text_, " ", std::format("{}=", name));
    std::ranges::remove_copy(value, std::back_inserter(arch_flag_text_), ' ');
  }

  // Returns the comma-separated `paths`, with the path of a filtered copy for each file that must change. A file is
  // never inlined, because nvcc treats quotes in an options file and in an argument differently.
  std::string parse_options_files(std::string_view paths, int depth) {
    std::string new_paths;
    while (!paths.empty()) {
      std::string path(consume_token(paths, ","));
      const std::string text = depth < kMaxOptionsFileDepth ? read_file_(path) : "";
      const Strings quoted_arguments = split_quoted_arguments(text);
      const Strings remaining = parse_arguments(split_response_file(text), quoted_arguments, depth + 1);
      if (remaining != quoted_arguments) {
        path = std::format("{}{}", copy_prefix_, call_.options_file_copies.size());
        call_.options_file_copies[path] = join_arguments(remaining);
      }
      append_list_item(new_paths, ",", path);
    }
    return new_paths;
  }

  void record_argument(const std::string& argument, std::string_view name, std::string_view value) {
    if (!argument.starts_with('-') || argument == "-") call_.inputs.push_back(argument);
    if (is_one_of(name, "-o --output-file")) call_.output = value;
    if (is_one_of(name, "-odir --output-directory")) call_.output_directory = value;
    if (is_one_of(name, "-dryrun --dryrun -clean --clean-targets")) call_.dry_run = true;
    for (size_t row = phase_row_; row < std::size(kPhaseOptions); ++row) {
      if (!is_one_of(name, kPhaseOptions[row].options)) continue;
      call_.phase = kPhaseOptions[row].phase;
      phase_row_ = row;
    }
  }

  const OptionsFileReader& read_file_;
  std::string_view copy_prefix_;
  NvccCall call_;
  std::string arch_flag_text_;
  size_t phase_row_ = 0;  ///< The first row of kPhaseOptions that can still set the phase.
};

bool is_source(const std::string& input) {
  return !is_shared_library_name(get_base_name(input)) &&
         !is_one_of(std::filesystem::path(input).extension().string(), ".o .obj .a .lib .lo");
}

}  // namespace

NvccCall parse_nvcc(const NvccCommand& command, const OptionsFileReader& read_file, std::string_view copy_prefix) {
  return NvccParser(read_file, copy_prefix).parse_command(command);
}

std::string read_options_file(const std::string& path) {
  return get_file_size(path.c_str()) > 0 ? read_text_file(path) : "";
}

bool is_cmake_compiler_test(std::string_view source) {
  return is_one_of(get_base_name(source), "CMakeCUDACompilerId.cu CMakeCUDACompilerABI.cu");
}

bool has_source(const NvccCall& call) { return std::ranges::any_of(call.inputs, is_source); }

Strings get_outputs(const NvccCall& call) {
  namespace fs = std::filesystem;
  if (call.dry_run || call.phase == Phase::OptixIr || call.phase == Phase::LtoIr || call.phase == Phase::Preprocess)
    return {};
  if (!call.output.empty()) return {call.output};
  const fs::path directory = call.output_directory;
  if (call.phase == Phase::Link) return {directory / "a.out"};
  if (call.phase == Phase::DeviceLink) return {directory / "a_dlink.o"};
  Strings outputs;
  if (const char* extension = std::ranges::find(kPhaseOptions, call.phase, &PhaseOptions::phase)->extension) {
    for (const std::string& input : call.inputs)
      outputs.push_back(directory / fs::path(input).filename().replace_extension(extension));
  }
  return outputs;
}

}  // namespace cuda_arch
