// An input of `cuda-arch fleet`, split into lines. Each parser consumes the lines of its format.
#pragma once

#include <format>
#include <vector>

#include "probe/cuda/architecture.h"

namespace cuda_arch {

struct InputLine {
  std::string_view text;  ///< Includes the indentation.
  int number = 0;
  bool consumed = false;
};

struct FleetInput {
  std::string source;
  std::vector<InputLine> lines;
};
/// Returns "nodes.txt:12".
inline std::string format_position(const FleetInput& input, const InputLine& line) {
  return std::format("{}:{}", input.source, line.number);
}

/// Removes color codes, byte-order marks and the task numbers of `srun --label`. Converts no-break spaces to spaces and
/// line endings to LF.
std::string normalize_terminal_text(std::string_view text);
/// Omits empty lines, and marks comments, shell prompts and code fences as consumed. The lines are views into `text`.
FleetInput split_input(std::string_view text, const std::string& source);

/// Returns the non-empty tokens between spaces, tabs and `|`.
std::vector<std::string_view> split_whitespace(std::string_view line);
/// Returns the value in "Label : value", or an empty view if `line` does not start with `label` and a colon.
std::string_view find_labeled_value(std::string_view line, std::string_view label);
/// Returns the compute capability of `parse_arch_spec(text)`.
std::optional<ComputeCapability> parse_capability_token(std::string_view text);

}  // namespace cuda_arch
