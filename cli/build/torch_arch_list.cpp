#include "cli/build/torch_arch_list.h"

#include <glob.h>

#include <algorithm>
#include <format>
#include <ranges>

#include "cli/distributions/python_environment.h"
#include "probe/base/file.h"
#include "probe/plan/torch_list.h"

namespace cuda_arch {
namespace {

// Whether `torch_source` has `entry`, without +PTX, as a string literal. Without the source, every entry is accepted.
bool is_known_to_torch(std::string_view torch_source, std::string_view entry) {
  const std::string_view capability = consume_token(entry, "+");
  return torch_source.empty() || torch_source.contains(std::format("'{}'", capability)) ||
         torch_source.contains(std::format("\"{}\"", capability));
}

// Returns `entry` if Torch knows it, or else the highest known baseline entry up to its compute capability, with +PTX.
std::optional<std::string> find_known_entry(std::string_view torch_source, std::string_view entry) {
  const std::optional<ArchSpec> spec = parse_arch_spec(entry);
  if (!spec) return {};
  if (is_known_to_torch(torch_source, entry)) return std::string(entry);
  for (int arch_number = to_arch_number(spec->cc); arch_number > 0; --arch_number) {
    std::string fallback = format_version(from_arch_number(arch_number)) + "+PTX";
    if (is_known_to_torch(torch_source, fallback)) return fallback;
  }
  return {};
}

// Returns an empty string if no path matches.
std::string find_first_glob_match(const std::string& pattern) {
  glob_t matches{};
  std::string path = glob(pattern.c_str(), 0, nullptr, &matches) == 0 ? matches.gl_pathv[0] : "";
  globfree(&matches);
  return path;
}

}  // namespace

std::string format_torch_arch_list(const Plan& plan, std::string_view torch_source) {
  // For a plan without GPUs, `make_torch_list` fails only if Torch knows none of the toolkit's targets.
  Plan plan_without_gpus = plan;
  plan_without_gpus.gpus.clear();
  const std::string closest_list = make_torch_list(plan_without_gpus).list;
  std::vector<std::string> entries;
  for (std::string_view rest = closest_list; !rest.empty();) {
    const std::optional<std::string> entry = find_known_entry(torch_source, consume_token(rest, ";"));
    if (entry && !std::ranges::contains(entries, *entry)) entries.push_back(*entry);
  }
  return entries.empty() ? "7.5+PTX" : entries | std::views::join_with(';') | std::ranges::to<std::string>();
}

std::string read_installed_torch_source(const std::string& executable) {
  std::vector<std::string> directories = find_python_directories();
  directories.insert(directories.begin(),
                     get_parent_directory(executable.contains('/') ? executable : find_on_path(executable)) + "/..");
  for (const std::string& directory : directories) {
    for (const char* site_directory : {"/lib/python*/site-packages", ""}) {
      const std::string path = find_first_glob_match(directory + site_directory + "/torch/utils/cpp_extension.py");
      if (!path.empty()) return read_text_file(path);
    }
  }
  return {};
}

}  // namespace cuda_arch
