#include "cli/fleet/fleet_csv.h"

#include <algorithm>

#include "cli/util/formatters.h"

namespace cuda_arch {
namespace {

// A leading apostrophe prevents a spreadsheet from evaluating the cell as a formula, and `parse_fleet` from treating
// the cell as empty.
std::string format_csv_cell(std::string_view text) {
  const bool needs_apostrophe = text.find_first_of("=+-@'#[") == 0;
  const bool needs_quotes = text.find_first_of(",;|\"#") != std::string_view::npos;
  std::string cell = needs_apostrophe ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return needs_quotes ? std::format("\"{}\"", cell) : cell;
}

}  // namespace

std::string format_fleet(const Gpus& gpus) {
  const bool has_runners = std::ranges::any_of(gpus, [](const Gpu& gpu) { return !gpu.runner.empty(); });
  std::string text = has_runners ? "name,compute_cap,driver_version,runner\n" : "name,compute_cap,driver_version\n";
  for (const Gpu& gpu : gpus) {
    text += std::format("{},{},{}{}{}\n", format_csv_cell(gpu.name), gpu.cc, gpu.driver.text, has_runners ? "," : "",
                        format_csv_cell(gpu.runner));
  }
  return text;
}

}  // namespace cuda_arch
