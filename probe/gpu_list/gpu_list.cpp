#include "probe/gpu_list/gpu_list.h"

#include "probe/base/error.h"
#include "probe/gpu_list/catalog.h"
#include "probe/gpu_list/fleet_file.h"

namespace cuda_arch {
namespace {

// Returns the presets and generations that a list accepts, separated by spaces.
std::string get_list_keywords() {
  std::string keywords = "detect native visible portable all all-major";
  for (const Architecture& architecture : kArchitectures) str_append(keywords, {" ", architecture.generation});
  return keywords;
}

bool is_capability_token(std::string_view token) {
  token = strip_quotes(token);
  remove_suffix(token, "?");
  remove_suffix(token, "+");
  return parse_arch_spec(token).has_value();
}

bool has_only_capability_tokens(std::string_view item) {
  while (!item.empty()) {
    if (!is_capability_token(consume_token(item, " \t"))) return false;
    item = trim_whitespace(item);
  }
  return true;
}

class GpuListParser {
 public:
  explicit GpuListParser(const ListContext& context) : context_(context) {}

  GpuList parse_list(std::string_view text) {
    for (std::string_view rest = text; !rest.empty();) {
      std::string_view item = strip_quotes(consume_token(rest, ";,\r\n"));
      if (is_capability_token(item)) {
        parse_capability_item(item);
        continue;
      }
      if (!has_only_capability_tokens(item)) {
        parse_named_item(item);
        continue;
      }
      for (; !item.empty(); item = trim_whitespace(item))
        parse_capability_item(strip_quotes(consume_token(item, " \t")));
    }
    if (list_.gpus.empty() && !list_.detect && !list_.visible) {
      throw_error(ExitCode::BadInput,
                  {"The GPU list \"", sanitize_for_terminal(text), "\" is empty.\n",
                   "  Write detect, portable, a compute capability (8.6), a product (H100) or @gpus.csv."});
    }
    list_.gpus = merge_gpus(list_.gpus);
    return list_;
  }

 private:
  void parse_capability_item(std::string_view token) {
    optional_ = remove_suffix(token, "?");
    std::string_view number = token;
    const bool is_range = remove_suffix(number, "+");
    const std::optional<ArchSpec> spec = parse_arch_spec(number);
    if (!spec) throw_error(ExitCode::BadInput, check_capability(token, std::nullopt, context_.toolkit));
    const ArchSpec& requested = *spec;
    const std::string problem = check_capability(token, requested.cc, context_.toolkit);
    const bool is_optional_future_gpu = optional_ && requested.cc > get_newest_capability();
    if (!problem.empty() && !is_optional_future_gpu) throw_error(ExitCode::BadInput, problem);
    if (is_range && (requested.suffix != 0 || requested.cubin || requested.ptx)) {
      throw_error(ExitCode::BadInput,
                  {"\"", token, "\": a range takes no suffix.\n  Write ", format_version(requested.cc), "+."});
    }
    const std::optional<ComputeCapability> first_cc = get_first_capability_with_suffix(requested.suffix);
    if (first_cc && requested.cc < *first_cc) {
      throw_error(ExitCode::BadInput, {"\"", token, "\" does not exist: that suffix starts at ",
                                       format_version(*first_cc), ".\n  Write ", format_version(requested.cc), "."});
    }
    if (is_range) {
      add_group(str_cat({format_version(requested.cc), "+"}), GpuOrigin::Group, requested.cc, {});
    } else {
      add_gpu({{}, requested.cc, GpuOrigin::Named, {}, {requested.suffix, requested.cubin, requested.ptx}});
    }
  }

  void parse_named_item(std::string_view item) {
    optional_ = remove_suffix(item, "?");
    item = strip_quotes(item);
    if (remove_prefix(item, "@")) return read_fleet_file(strip_quotes(item));
    const std::string token = to_lower(item);
    if (token == "detect" || token == "native") {
      list_.detect = true;
    } else if (token == "visible") {
      list_.visible = true;
    } else if (token == "portable" || token == "all-major") {
      add_group(token, token == "portable" ? GpuOrigin::Portable : GpuOrigin::Major, {}, {});
    } else if (token == "all") {
      add_group(token, GpuOrigin::All, {}, {});
    } else if (const char* generation = find_generation(token)) {
      add_group(generation, GpuOrigin::Group, {}, generation);
    } else {
      const CatalogMatch match = find_gpu(item);
      if (!match.cc)
        throw_error(ExitCode::BadInput, format_error_detail(explain_no_match(item, match, get_list_keywords())));
      add_gpu({contains(item, ":") ? str_cat({match.name}) : sanitize_for_terminal(item), *match.cc});
    }
  }

  static const char* find_generation(std::string_view token) {
    if (token == "ada lovelace" || token == "lovelace") token = "ada";
    for (const Architecture& architecture : kArchitectures) {
      if (to_lower(architecture.generation) == token) return architecture.generation;
    }
    return nullptr;
  }

  void read_fleet_file(std::string_view name) {
    const bool is_resolved = is_absolute(name) || context_.directory.empty();
    const std::string path = is_resolved ? str_cat({name}) : str_cat({context_.directory, "/", name});
    append_list_item(list_.files, "\n", {path});
    const std::string text = context_.files != nullptr ? context_.files->read_file(path) : read_text_file(path);
    for (const Gpu& gpu : parse_fleet(text, sanitize_for_terminal(path), context_.toolkit)) add_gpu(gpu);
  }

  void add_gpu(const Gpu& gpu) {
    list_.gpus.push_back(gpu);
    list_.gpus.back().optional = optional_;
    if (gpu.driver.text.empty()) list_.gpus.back().driver = context_.driver;
  }

  // Adds every architecture from `minimum` on. A non-empty `generation` restricts the group to that generation.
  void add_group(const std::string& name, GpuOrigin origin, std::optional<ComputeCapability> minimum,
                 std::string_view generation) {
    // A range that starts at a Jetson module includes Jetson modules.
    const bool includes_jetson =
        generation.empty() && (context_.platform == Platform::Aarch64 || (minimum && is_jetson(*minimum)));
    for (const Architecture& architecture : kArchitectures) {
      if ((minimum && architecture.cc < *minimum) || (is_jetson(architecture.cc) && !includes_jetson)) continue;
      if (generation.empty() || generation == architecture.generation) add_gpu({name, architecture.cc, origin});
    }
    for (const ArchTarget target : context_.toolkit.targets) {
      const bool newer_than_tables = find_architecture(target.cc) == nullptr;
      if (newer_than_tables && generation.empty() && (!minimum || target.cc >= *minimum))
        add_gpu({name, target.cc, origin});
    }
  }

  const ListContext& context_;
  GpuList list_;
  bool optional_ = false;  ///< The current item ends in `?`.
};

}  // namespace

GpuList parse_gpu_list(std::string_view list, const ListContext& context) {
  return GpuListParser(context).parse_list(list);
}

}  // namespace cuda_arch
