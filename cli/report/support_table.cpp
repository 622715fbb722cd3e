#include "cli/report/support_table.h"

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include "cli/report/json_schema.h"
#include "cli/util/text_format.h"

namespace cuda_arch {
namespace {

using SupportRow = std::array<std::string, 5>;

std::string format_byte_size(uint64_t bytes) {
  return bytes < 10'000'000 ? std::format("{} kB", (bytes + 999) / 1000)
                            : std::format("{} MB", (bytes + 500'000) / 1'000'000);
}

// Returns the heading, and a row for each GPU on which `distribution` does not fail.
std::vector<SupportRow> make_support_rows(const DistributionSupport& distribution) {
  std::vector<SupportRow> rows{{"Capability", "Generation", "Verdict", "Oldest driver", "GPU code"}};
  for (const GpuSupport& gpu : distribution.gpus) {
    if (gpu.verdict == Verdict::Fails) continue;
    rows.push_back({format_version(gpu.cc), find_architecture(gpu.cc)->generation, format_verdict(gpu.verdict),
                    format_driver_branch(gpu), format_byte_size(gpu.requirements.bytes)});
  }
  return rows;
}

// Returns `prefix` and a line with the failing GPUs, or an empty string if no GPU fails.
std::string format_failing_gpus(const DistributionSupport& distribution, std::string_view prefix) {
  std::string list;
  for (const GpuSupport& gpu : distribution.gpus) {
    if (gpu.verdict == Verdict::Fails) append_list_item(list, ", ", format_version(gpu.cc));
  }
  return list.empty() ? "" : std::format("{}Fails on {}.\n", prefix, list);
}

std::string format_platform_suffix(const DistributionSupport& distribution) {
  return distribution.platform.empty() ? "" : std::format(" ({})", distribution.platform);
}

// Markdown interprets no markup, link or mention inside a code span.
std::string format_code_span(std::string text) {
  std::ranges::replace(text, '`', '\'');
  return std::format("`{}`", text);
}

}  // namespace

std::string format_support_text(const std::vector<DistributionSupport>& distributions,
                                const std::vector<std::string>& losses) {
  std::string text;
  for (const std::string& loss : losses) text += wrap_text("Lost: " + loss, 0);
  for (const DistributionSupport& distribution : distributions) {
    append_list_item(text, "\n", distribution.name + format_platform_suffix(distribution) + "\n");
    for (const SupportRow& row : make_support_rows(distribution))
      text += std::format("  {:12}{:12}{:11}{:15}{}\n", row[0], row[1], row[2], row[3], row[4]);
    text += format_failing_gpus(distribution, "  ");
  }
  return text;
}

std::string format_support_markdown(const std::vector<DistributionSupport>& distributions,
                                    const std::vector<std::string>& losses) {
  std::string text;
  for (const std::string& loss : losses) text += std::format("- **Lost:** {}\n", format_code_span(loss));
  for (const DistributionSupport& distribution : distributions) {
    append_list_item(
        text, "\n",
        std::format("### {}{}\n\n", format_code_span(distribution.name), format_platform_suffix(distribution)));
    const char* delimiter_row = "|---|---|---|---|--:|\n";
    for (const SupportRow& row : make_support_rows(distribution))
      text += std::format("| {} | {} | {} | {} | {} |\n{}", row[0], row[1], row[2], row[3], row[4],
                          std::exchange(delimiter_row, ""));
    text += format_failing_gpus(distribution, "\n");
  }
  return text;
}

std::string format_support_json(const std::vector<DistributionSupport>& distributions,
                                const std::vector<std::string>& losses) {
  std::vector<schema::DistributionSupport> objects;
  for (const DistributionSupport& distribution : distributions) {
    objects.push_back({distribution.name, {distribution.platform}, {}});
    for (const GpuSupport& gpu : distribution.gpus) {
      objects.back().gpus.push_back({.cc = gpu.cc,
                                     .verdict = format_verdict(gpu.verdict),
                                     .driver = {gpu.verdict != Verdict::Fails ? format_driver_branch(gpu) : ""},
                                     .bytes = gpu.requirements.bytes});
    }
  }
  return dump_json({{"packages", objects}, {"lost", losses}});
}

}  // namespace cuda_arch
