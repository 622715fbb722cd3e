// Rebuilds published wheels as synthetic binaries from data/distributions/architecture_sets.csv, and checks their
// verdicts. data/record_distributions.py writes the CSV files and describes their columns.

#include <format>
#include <fstream>
#include <ranges>

#include "cli/scan/check_binary.h"
#include "cli/scan/distribution_context.h"
#include "cli/util/json.h"
#include "tests/unit/support.h"

namespace cuda_arch {
namespace {

/// Cell values by column name.
using CsvRow = std::map<std::string, std::string>;

std::vector<std::string> split_string(std::string_view text, char separator) {
  return text | std::views::split(separator) | std::ranges::to<std::vector<std::string>>();
}

/// `path` is relative to tests/. Quoted cells are not supported.
std::vector<CsvRow> read_csv(std::string_view path) {
  std::ifstream stream(std::format("{}/tests/{}", CUDA_ARCH_AUTO_SOURCE, path));
  std::string line;
  std::getline(stream, line);
  const std::vector<std::string> columns = split_string(line, ',');
  std::vector<CsvRow> rows;
  while (std::getline(stream, line)) {
    CsvRow& row = rows.emplace_back();
    for (const auto& [column, cell] : std::views::zip(columns, split_string(line, ','))) row[column] = cell;
  }
  EXPECT_FALSE(rows.empty()) << path << " is missing or has no rows";
  return rows;
}

/// The rows of architecture_sets.csv for one distribution, by file path.
using RecordedDistribution = std::map<std::string, std::vector<CsvRow>>;

std::map<std::string, RecordedDistribution> read_distributions() {
  std::map<std::string, RecordedDistribution> distributions;
  for (const CsvRow& row : read_csv("data/distributions/architecture_sets.csv")) {
    distributions[row.at("distribution")][row.at("file")].push_back(row);
  }
  return distributions;
}

/// Parses "90a-real". Unlike `parse_cmake_list`, it accepts every image kind and compute capability.
ArchTarget parse_image(const std::string& name) {
  static const std::map<std::string, ImageKind> kinds{{"real", ImageKind::Cubin},
                                                      {"virtual", ImageKind::Ptx},
                                                      {"lto", ImageKind::Lto},
                                                      {"tile", ImageKind::Tile},
                                                      {"unknown", ImageKind::Unknown}};
  size_t digit_count = 0;
  const int arch_number = std::stoi(name, &digit_count);
  const char suffix = name[digit_count] == '-' ? '\0' : name[digit_count];
  return {from_arch_number(arch_number), suffix, kinds.at(name.substr(name.find('-') + 1))};
}

/// Its entries have no payload, so it is never classified as a link stub.
Fatbin make_fatbin(const CsvRow& row) {
  static const std::map<std::string, FatbinRole> roles{{"ordinary", FatbinRole::Ordinary},
                                                       {"relocatable", FatbinRole::Relocatable},
                                                       {"linked", FatbinRole::Linked},
                                                       {"embedded", FatbinRole::Embedded}};
  Fatbin fatbin{{}, roles.at(row.at("role"))};
  for (const std::string& name : split_string(row.at("images"), ';')) {
    FatbinEntry& entry = fatbin.entries.emplace_back(parse_image(name));
    if (row.at("compression") == "zstd") entry.codec = Codec::Zstd;
    if (entry.image.kind == ImageKind::Ptx) entry.ptx_version = nlohmann::json(row.at("ptx_version")).get<PtxVersion>();
  }
  return fatbin;
}

Binary make_binary(const std::string& path, const std::vector<CsvRow>& rows) {
  const std::string& platform = rows.front().at("platform");
  Binary binary;
  binary.nvidia = find_nvidia_file(get_base_name(path));
  binary.standalone = platform == "standalone";
  binary.host.windows = platform.starts_with("windows");
  if (platform.ends_with("x86_64")) binary.host.processor = Host::X86_64;
  if (platform.ends_with("aarch64")) binary.host.processor = Host::Aarch64;
  binary.sections.push_back({Reader::from_bytes("", path), "", ""});
  for (const CsvRow& row : rows) {
    binary.fatbins.insert(binary.fatbins.end(), std::stoul(row.at("fatbin_count")), make_fatbin(row));
  }
  return binary;
}

/// Does what `cuda-arch check` does after it has parsed the files of a wheel. `id` is NAME==VERSION.
FileReports check_distribution(const std::string& id, const RecordedDistribution& distribution, const Gpus& gpus) {
  const size_t separator = id.find("==");
  FileReports reports;
  for (const auto& [path, rows] : distribution) {
    const size_t report_count = reports.size();
    check_binary(make_binary(path, rows), Location{id + ".whl", {path}}, {gpus}, reports);
    if (reports.size() == report_count) continue;
    reports.back().distribution = {Distribution::Pip, id.substr(0, separator), id.substr(separator + 2)};
    reports.back().kernels = split_string(rows.front().at("kernel_groups"), ' ');
  }
  apply_distribution_policy(make_distribution_files(reports, {}), gpus);
  return reports;
}

/// "runs" or "partial:suffixed", as in verdicts.csv.
std::string format_result(const CompatibilityResult& result) {
  const std::string verdict = format_verdict(result.verdict);
  return result.exemption == Exemption::None ? verdict
                                             : std::format("{}:{}", verdict, get_exemption_name(result.exemption));
}

TEST(RecordedDistributions, ReproduceEveryVerdictAndExemption) {
  const Gpus gpus = parse_test_gpus("6.1 7.0 7.5 8.0 8.6 8.9 9.0 10.0 12.0", "12.9");
  std::map<std::pair<std::string, std::string>, CsvRow> actual_rows;
  for (const auto& [id, distribution] : read_distributions()) {
    for (const FileReport& report : check_distribution(id, distribution, gpus)) {
      CsvRow& row = actual_rows[{id, report.location.path()}];
      for (const auto& [gpu, result] : std::views::zip(gpus, report.results))
        row[format_version(gpu.cc)] = format_result(result);
    }
  }
  const std::vector<CsvRow> expected_rows = read_csv("data/distributions/verdicts.csv");
  EXPECT_EQ(actual_rows.size(), expected_rows.size());
  for (const CsvRow& expected : expected_rows) {
    CsvRow& actual = actual_rows[{expected.at("distribution"), expected.at("file")}];
    for (const auto& [column, expected_result] : expected) {
      if (column == "distribution" || column == "file") continue;
      EXPECT_EQ(actual[column], expected_result)
          << expected.at("distribution") << ' ' << expected.at("file") << " on " << column;
    }
  }
}

TEST(RecordedDistributions, MatchEveryLabelInPackagesCsv) {
  const std::map<std::string, RecordedDistribution> distributions = read_distributions();
  for (const CsvRow& labels : read_csv("data/packages.csv")) {
    const std::string& id = labels.at("id");
    ASSERT_TRUE(distributions.contains(id)) << id << " is not in architecture_sets.csv";
    for (const std::string column : {"usable", "fails"}) {
      for (const std::string& compute_capability : split_string(labels.at(column), ' ')) {
        const FileReports reports =
            check_distribution(id, distributions.at(id), parse_test_gpus(compute_capability, "12.9"));
        const bool has_failure = std::ranges::contains(reports, Verdict::Fails, get_worst_verdict);
        EXPECT_EQ(has_failure, column == "fails") << id << " is labelled `" << column << "` on " << compute_capability;
      }
    }
  }
}

}  // namespace
}  // namespace cuda_arch
