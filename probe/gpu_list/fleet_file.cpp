#include "probe/gpu_list/fleet_file.h"

#include "probe/base/error.h"
#include "probe/gpu_list/catalog.h"

namespace cuda_arch {
namespace {

// The index of each known column in a row, or -1 if the header lacks the column.
struct FleetColumns {
  int name = -1;
  int capability = -1;
  int driver = -1;
  int runner = -1;
};

// The cells of one row that describe its GPU. A missing or blank cell is empty.
struct FleetFields {
  std::string_view name;
  std::string_view capability;
  std::string_view driver;
  std::string_view runner;
};

// Sets `column` to `index`, and returns true, if `heading` is one of the space-separated `aliases`. An approximate
// match applies only while `column` is unset. So does "gpu", which may be the heading of a column of device indices.
bool assign_column(int& column, int index, std::string_view heading, std::string_view aliases,
                   bool is_approximate_match) {
  const bool is_alias = is_one_of(heading, aliases);
  const bool is_match = column < 0 ? is_alias || is_approximate_match : is_alias && heading != "gpu";
  if (is_match) column = index;
  return is_match;
}

// Records `index` for each column that `heading` matches. Returns whether there was a match.
bool match_heading(FleetColumns& columns, int index, std::string_view heading) {
  // These match "NVIDIA driver", "Driver Ver." and "CUDA compute capability", but not nvidia-smi's
  // driver_model.current.
  constexpr size_t kMaxApproximateLength = 24;
  const bool is_short = heading.size() <= kMaxApproximateLength;
  const bool resembles_capability = is_short && contains(heading, "computecap");
  const bool resembles_driver = is_short && (ends_with(heading, "driver") || contains(heading, "driverv"));
  const bool is_name =
      assign_column(columns.name, index, heading, "name gpuname gpu model gpumodel product productname", false);
  const bool is_capability = assign_column(columns.capability, index, heading,
                                           "computecap computecapability cc capability", resembles_capability);
  const bool is_driver = assign_column(columns.driver, index, heading, "driverversion driver", resembles_driver);
  const bool is_runner = assign_column(columns.runner, index, heading, "runner runners runnerlabels", false);
  return is_name || is_capability || is_driver || is_runner;
}

struct FleetRow {
  static constexpr int kMaxCellCount = 256;
  std::string_view cells[kMaxCellCount];
  int size = 0;
};

char detect_separator(std::string_view line) {
  char best = ',';
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') quoted = !quoted;
    // Any other separator takes precedence over a comma, which is then a decimal separator.
    if (!quoted && (c == '\t' || ((c == ';' || c == '|') && best == ','))) best = c;
  }
  return best;
}

// Spreadsheet error values also start with `#`, but are not comments.
bool is_comment(std::string_view text, bool is_token_start) {
  return is_token_start && starts_with(text, "#") &&
         !is_one_of(consume_token(text, ",;\t| "), "#N/A #REF! #VALUE! #NAME? #DIV/0!");
}

// Returns false if every cell is empty or the line is a comment.
bool split_row(std::string_view line, char separator, FleetRow& row) {
  row.size = 0;
  bool has_content = false;
  bool quoted = false;
  const char* start = line.data();
  for (const char *cursor = start, *end = start + line.size();; ++cursor) {
    if (cursor != end && *cursor == '"') quoted = !quoted;
    const bool is_last_cell =
        cursor == end || (*cursor == '#' && !quoted &&
                          is_comment(std::string_view(cursor, end - cursor), cursor == start || cursor[-1] == ' '));
    if (!is_last_cell && (quoted || *cursor != separator)) continue;
    std::string_view cell = trim_whitespace(std::string_view(start, cursor - start));
    if (cell.size() >= 2 && cell[0] == '"' && cell.back() == '"')
      cell = trim_whitespace(cell.substr(1, cell.size() - 2));
    has_content = has_content || !cell.empty();
    row.cells[row.size++] = cell;
    if (is_last_cell || row.size == FleetRow::kMaxCellCount) return has_content && !is_comment(row.cells[0], true);
    start = cursor + 1;
  }
}

// Matches the first line of an Excel export, "sep=;".
bool is_separator_hint(std::string_view line) { return line.size() <= 10 && starts_with(strip_quotes(line), "sep="); }

bool is_blank_cell(std::string_view cell) {
  return cell.empty() || cell[0] == '[' || cell == "-" ||
         (cell.size() <= 4 && is_one_of(to_lower(cell), "n/a #n/a na null"));
}

// A spreadsheet writes 8,6 for 8.6 in many locales, 8.60 in some formats, and 9 for 9.0.
std::string normalize_number(std::string_view cell) {
  std::string text = str_cat({cell});
  if (const size_t comma = text.find(','); comma != std::string_view::npos) text[comma] = '.';
  const size_t dot = text.find('.');
  while (dot < 3 && text.size() > dot + 2 && text.back() == '0') text.pop_back();
  const int integer = parse_int(text);
  return integer > 0 && integer < 20 ? str_cat({text, ".0"}) : text;
}

// Returns false if a line above the header is an error message or a GPU name.
bool is_possible_title(std::string_view line) {
  const std::string lowered = to_lower(line);
  for (const char* fragment : {"nvidia-smi has", "nvml", "fail", "error", "no device", "unable", "not found",
                               "not a valid", "denied", "refused", "timed out", "no such", "no route", "gpu:", "..."}) {
    if (contains(lowered, fragment)) return false;
  }
  std::string_view rest = lowered;
  const std::string_view first = consume_token(rest, " ,;\t");
  return !is_one_of(first, "nvidia geforce tesla quadro rtx gtx") ||
         rest.find_first_of("0123456789") == std::string_view::npos;
}

class FleetParser {
 public:
  FleetParser(std::string_view source, const Toolkit& toolkit) : source_(source), toolkit_(toolkit) {}

  Gpus parse_text(std::string_view text) {
    for (int line_number = 1; !text.empty(); ++line_number) parse_line(consume_line(text), line_number);
    if (!title_error_.empty()) throw_error(ExitCode::BadInput, {title_error_});
    if (gpus_.empty()) {
      throw_error(ExitCode::BadInput, {source_, " lists no GPU.\n  Add the output of: ",
                                       "nvidia-smi --query-gpu=name,compute_cap,driver_version --format=csv"});
    }
    return merge_gpus(gpus_);
  }

  bool is_header(std::string_view line) {
    return split_row(line, detect_separator(line), row_) && parse_header(',', false);
  }

 private:
  void parse_line(std::string_view line, int line_number) {
    const bool same_separator = header_size_ > 1 && line.find(separator_) != std::string_view::npos;
    const char separator = same_separator ? separator_ : detect_separator(line);
    if (!split_row(line, separator, row_) || starts_with(line, "```") || is_separator_hint(line)) return;
    // Almost every data row has a digit and almost no header does, so most lines are parsed only once.
    const bool has_digit = line.find_first_of("0123456789") != std::string_view::npos;
    if (!has_digit && parse_header(separator, header_size_ == 0 && gpus_.empty())) return;
    const bool matches_header =
        header_size_ != 0 && (row_.size == header_size_ || (columns_.runner >= 0 && row_.size > 1));
    const FleetFields fields = matches_header ? FleetFields{get_cell(columns_.name), get_cell(columns_.capability),
                                                            get_cell(columns_.driver), get_cell(columns_.runner)}
                                              : infer_fields();
    const std::string problem = add_gpu(fields);
    if (problem.empty() || parse_header(separator, false)) return;
    std::string message = str_cat({source_, ":", line_number, ": ", problem});
    const bool is_title = header_size_ == 0 && gpus_.empty() && fields.capability.empty() && is_possible_title(line) &&
                          find_product_cached(fields.name).count == 0 && ++title_line_count_ <= kMaxTitleLineCount;
    if (!is_title)
      throw_error(ExitCode::BadInput, {title_line_count_ > 0 && header_size_ == 0 ? title_error_ : message});
    if (title_error_.empty()) title_error_ = message;
  }

  // Returns whether `row_` is a header, and stores its columns if so. "gpu" is also a runner label and a Slurm
  // resource, so a row with no other known heading is a header only if `is_first_row` is true.
  bool parse_header(char separator, bool is_first_row) {
    FleetColumns columns;
    bool is_unambiguous = is_first_row;
    for (int cell = 0; cell < row_.size; ++cell) {
      std::string heading;
      for (const char c : to_lower(row_.cells[cell])) {
        if (is_letter(c) || is_digit(c)) heading += c;
      }
      if (match_heading(columns, cell, heading) && heading != "gpu") is_unambiguous = true;
    }
    if (!is_unambiguous || (columns.name < 0 && columns.capability < 0)) return false;
    columns_ = columns;
    header_size_ = row_.size;
    separator_ = separator;
    title_error_.clear();
    return true;
  }

  // Returns an empty string if the row lacks the cell at `index`, or if the cell is blank.
  std::string_view get_cell(int index) const {
    return index >= 0 && index < row_.size && !is_blank_cell(row_.cells[index]) ? row_.cells[index]
                                                                                : std::string_view();
  }

  // Classifies each cell by its content, for a row that has no matching header.
  FleetFields infer_fields() {
    FleetFields fields;
    for (int i = 0; i < row_.size; ++i) {
      const std::string_view cell = row_.cells[i];
      if (is_blank_cell(cell) || (row_.size > 1 && parse_int(cell) >= 0)) continue;
      const bool has_decimal_comma = cell.size() <= 4 && contains(cell, ",");
      if (fields.capability.empty() && parse_arch_spec(has_decimal_comma ? normalize_number(cell) : str_cat({cell}))) {
        fields.capability = cell;
      } else if (!parse_driver(cell).text.empty()) {
        // A power limit (300.00) parses as a driver version, but no driver version ends in ".00".
        if (!ends_with(cell, ".00")) fields.driver = cell;
      } else if (fields.name.empty() ||
                 (find_product_cached(fields.name).count == 0 && find_product_cached(cell).count != 0)) {
        fields.name = cell;
      }
    }
    return fields;
  }

  // Adds the GPU that `fields` describe and returns an empty string, or else returns the error message.
  std::string add_gpu(const FleetFields& fields) {
    const std::string_view capability = fields.capability;
    Gpu gpu{unescape_cell(fields.name)};
    if (gpu.name.empty() && capability.empty()) return "the row names no GPU.\n  Specify its name or compute_cap.";
    const CatalogMatch& match = find_product_cached(fields.name);
    if (capability.empty()) {
      if (!match.cc) return format_error_detail(explain_no_match(gpu.name, match));
      gpu.cc = *match.cc;
    } else {
      const std::optional<ArchSpec> spec = parse_arch_spec(normalize_number(capability));
      if (!spec) return check_capability(capability, std::nullopt, toolkit_);
      gpu.cc = spec->cc;
    }
    if (is_contradiction(match, gpu.cc)) {
      return str_cat({explain_contradiction(gpu.name, match, gpu.cc), "\n  Correct one of them. If ", capability,
                      " is a driver, put a driver_version header above it."});
    }
    const std::string_view driver = fields.driver;
    if (!is_future_gpu(gpu.name, gpu.cc, driver)) {
      std::string problem = check_capability(capability, gpu.cc, toolkit_);
      if (!problem.empty()) return problem;
    }
    gpu.driver = parse_driver(contains(driver, ",") ? normalize_number(driver) : str_cat({driver}));
    if (gpu.driver.text.empty() && !driver.empty()) {
      return str_cat(
          {"\"", sanitize_for_terminal(driver), "\" is not a driver version.\n  Write it as 535.129.03 or as 12.2."});
    }
    gpu.runner = unescape_cell(fields.runner);
    gpus_.push_back(gpu);
    return {};
  }

  static std::string unescape_cell(std::string_view cell) {
    std::string text = sanitize_for_terminal(cell);
    for (size_t offset = text.find("\"\""); offset != std::string_view::npos; offset = text.find("\"\"", offset + 1))
      text.erase(offset, 1);
    return starts_with(text, "'") ? text.substr(1) : text;
  }

  // Uses a direct-mapped cache, because a fleet file repeats a few names many times.
  const CatalogMatch& find_product_cached(std::string_view name) {
    unsigned hash = 0;
    for (const char c : name) hash = hash * 31 + static_cast<unsigned char>(c);
    CacheEntry& entry = cache_[hash % kCacheSize];
    if (entry.name != name) entry = {name, find_gpu(name)};
    return entry.match;
  }

  struct CacheEntry {
    std::string_view name;
    CatalogMatch match;
  };
  static constexpr unsigned kCacheSize = 251;
  static constexpr int kMaxTitleLineCount = 20;

  std::string_view source_;
  const Toolkit& toolkit_;
  Gpus gpus_;
  FleetRow row_;
  FleetColumns columns_;
  int header_size_ = 0;
  char separator_ = ',';
  int title_line_count_ = 0;
  std::string title_error_;  ///< The error for the first line. Cleared if a header follows, which makes it a title.
  CacheEntry cache_[kCacheSize];
};

}  // namespace

bool is_future_gpu(std::string_view name, ComputeCapability cc, std::string_view driver) {
  return cc.major_version >= 10 && cc.major_version < 20 &&
         (starts_with(name, "NVIDIA") || (!name.empty() && !driver.empty()));
}

std::string check_capability(std::string_view text, std::optional<ComputeCapability> cc, const Toolkit& toolkit) {
  if (cc && (find_architecture(*cc) != nullptr || can_build(toolkit, {*cc}))) return {};
  ComputeCapability nearest = kArchitectures.begin()->cc;
  for (const Architecture& architecture : kArchitectures) {
    if (cc && architecture.cc <= *cc && !is_jetson(architecture.cc)) nearest = architecture.cc;
  }
  return str_cat({"\"", sanitize_for_terminal(text), "\" is not a known compute capability. Did you mean \"",
                  format_version(nearest),
                  "\"?\n  A compute capability is a property of the GPU, not the CUDA version: ",
                  "nvidia-smi --query-gpu=compute_cap --format=csv"});
}

bool is_fleet_header(std::string_view line) {
  return line.find_first_of("0123456789") == std::string_view::npos && FleetParser({}, {}).is_header(line);
}

Gpus parse_fleet(std::string_view text, std::string_view source, const Toolkit& toolkit) {
  return FleetParser(source, toolkit).parse_text(text);
}

}  // namespace cuda_arch
