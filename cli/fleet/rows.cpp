// Parses the lines that no other parser consumed: the rows of a fleet file or a table, and prose that may name a GPU.
#include <algorithm>

#include "cli/fleet/fleet_builder.h"
#include "probe/gpu_list/fleet_file.h"

namespace cuda_arch {
namespace {

constexpr const char* kSupportedFormats =
    "cuda-arch fleet reads CSV, nvidia-smi (its table, -L, -q or --query-gpu), sinfo, scontrol, slurm.conf, kubectl "
    "(-o json or\n"
    "  describe), deviceQuery, lspci, PowerShell's tables, and the output of PyTorch and llama.cpp.";
constexpr const char* kCellSeparators = ",;\t|";

bool has_separator(std::string_view line) { return line.find_first_of(kCellSeparators) != std::string_view::npos; }
bool is_horizontal_rule(std::string_view line) { return line.find_first_not_of("-=+|: \t") == std::string_view::npos; }
bool is_brand(std::string_view token) {
  return is_one_of(to_lower(token), "nvidia geforce tesla quadro rtx gtx titan jetson");
}

// Windows lists the display adapters of every vendor.
bool is_non_nvidia_adapter(std::string_view line) {
  return is_one_of(consume_token(line, " (\t"), "Intel AMD Radeon Microsoft ASPEED Matrox Parsec");
}

// PowerShell and wmic separate columns with two or more spaces.
std::string convert_to_tab_separated(std::string_view line) {
  if (has_separator(line) || line.contains(":")) return std::string(line);
  std::string cells;
  for (size_t gap = 0; gap != std::string_view::npos; line = trim_whitespace(line.substr(std::min(gap, line.size())))) {
    gap = line.find("  ");
    append_list_item(cells, "\t", line.substr(0, gap));
  }
  return cells;
}

// Returns the first product name in `line`, or an empty view. "L4" and "P4" also name caches and power states, so a
// two-character name matches only if `line` contains "gpu" or has at most two tokens.
std::string_view find_product_name(std::string_view line, FleetBuilder& fleet) {
  constexpr size_t kMaxNameTokenCount = 4;
  std::vector<std::string_view> tokens;
  for (std::string_view rest = line; !rest.empty();) {
    if (const std::string_view token = consume_token(rest, " \t,;|:=()[]\"'`*_-/"); !token.empty())
      tokens.push_back(token.substr(0, token.find_last_not_of(".!?") + 1));
  }
  const bool allows_short_names = tokens.size() <= 2 || to_lower(line).contains("gpu");
  for (size_t first = 0; first < tokens.size(); ++first) {
    const std::string_view token = tokens[first];
    const bool is_model =
        !token.empty() && is_letter(token[0]) && is_digit(token.back()) && (token.size() > 2 || allows_short_names);
    for (size_t last = std::min(first + kMaxNameTokenCount, tokens.size());
         (is_model || is_brand(token)) && last-- > first;) {
      const std::string_view name = line.substr(token.begin() - line.begin(), tokens[last].end() - token.begin());
      if (fleet.find_product_cached(name).count != 0) return name;
    }
  }
  return {};
}

// True for "RTX 3089", which is intended as a product name although the catalog lacks it.
bool is_probable_product_name(std::string_view line) {
  const std::vector<std::string_view> tokens = split_whitespace(consume_token(line, kCellSeparators));
  const auto has_digit = [](std::string_view token) {
    return token.find_first_of("0123456789") != std::string_view::npos;
  };
  return tokens.size() > 1 && tokens.size() <= 5 && is_brand(tokens[0]) && std::ranges::any_of(tokens, has_digit);
}

// True for "8.6", and for a row whose cells include a compute capability and a driver version.
bool is_probable_fleet_row(std::string_view line) {
  bool has_capability = false;
  bool has_driver = false;
  size_t cell_count = 0;
  for (; !line.empty(); ++cell_count) {
    const std::string_view cell = strip_quotes(consume_token(line, ",;"));
    const std::optional<ComputeCapability> cc =
        cell.contains(".") || cell.starts_with("sm_") ? parse_capability_token(cell) : std::nullopt;
    has_driver = has_driver || (!cc && !parse_driver(cell).text.empty());
    has_capability = has_capability || (cc && find_architecture(*cc) != nullptr);
  }
  return has_capability && (has_driver || cell_count == 1);
}

// Parses a line outside any table. Prose is skipped, unless it names a GPU whose compute capability the fleet lacks.
void parse_standalone_line(const FleetInput& input, const InputLine& line, FleetBuilder& fleet) {
  const std::string_view text = trim_whitespace(line.text);
  const std::string_view product = find_product_name(text, fleet);
  if (product.empty() && !is_probable_product_name(text) && !is_probable_fleet_row(text)) return;
  try {
    for (const Gpu& gpu : parse_fleet(convert_to_tab_separated(text), {}, make_newest_toolkit())) fleet.add_gpu(gpu);
  } catch (const Error&) {
    const CatalogMatch& match = fleet.find_product_cached(product);
    const auto is_in_fleet = [&fleet](const Product* candidate) { return fleet.has_capability(candidate->cc); };
    if (std::any_of(match.candidates, match.candidates + match.count, is_in_fleet)) return;
    fleet.add_error(format_position(input, line),
                    std::format("\"{}\" may name a GPU, but cannot be parsed.\n"
                                "  Write only the GPU name on that line, or comment the line out with #.",
                                sanitize_for_terminal(text)));
  }
}

/// The text of a fleet file, padded with empty lines so that errors give the line numbers of the input.
class PaddedTable {
 public:
  void add_row(const InputLine& line, std::string_view text) {
    text_.append(line.number - line_number_, '\n');
    line_number_ = line.number;
    text_ += text;
  }
  const std::string& get_text() const { return text_; }

 private:
  std::string text_;
  int line_number_ = 1;
};

}  // namespace

void parse_remaining_rows(const FleetInput& input, bool has_other_formats, FleetBuilder& fleet) {
  PaddedTable table;
  std::vector<const InputLine*> standalone_lines;
  std::string header;
  bool is_inside_table = false;
  bool has_rows = !has_other_formats;
  for (const InputLine& line : input.lines) {
    const std::string_view text = trim_whitespace(line.text);
    if (line.consumed && !text.starts_with("#")) is_inside_table = false;
    if (line.consumed || is_horizontal_rule(text) || is_non_nvidia_adapter(text)) continue;
    // A tab at either end is an empty cell.
    const std::string cells = has_separator(line.text) ? std::string(line.text) : convert_to_tab_separated(text);
    const bool is_header = is_fleet_header(cells);
    if (is_header) header = cells;
    is_inside_table = is_inside_table || is_header;
    const bool matches_header = !header.empty() && has_separator(cells) == has_separator(header);
    if (is_header || !has_other_formats || (matches_header && (is_inside_table || is_probable_product_name(cells)))) {
      table.add_row(line, cells);
      has_rows = has_rows || !is_header;
    } else {
      standalone_lines.push_back(&line);
    }
  }
  try {
    for (const Gpu& gpu : has_rows ? parse_fleet(table.get_text(), input.source, make_newest_toolkit()) : Gpus())
      fleet.add_gpu(gpu);
  } catch (const Error& error) {
    fleet.add_error({}, header.empty() ? std::format("{}\n  {}", error.message, kSupportedFormats) : error.message);
  }
  for (const InputLine* line : standalone_lines) parse_standalone_line(input, *line, fleet);
}

}  // namespace cuda_arch
