// The JSON output of `check`, `doctor`, `run` and `list`.

#include <format>

#include "cli/report/json_schema.h"
#include "cli/report/report.h"

namespace cuda_arch {
namespace {

// Streams one file per line, so that the JSON of many thousand files is never in memory at once. The last member of
// each file is `details_key`, with the value that `make_details` returns.
void write_json_report(const FileReports& file_reports, const TextSink& write_text, std::string_view first_members,
                       const char* details_key, const std::function<Json(const FileReport&)>& make_details) {
  write_text(std::format("{{{}\"files\": [\n", first_members));
  const char* separator = "";
  std::vector<schema::UncheckedFile> unreadable;
  std::vector<schema::UncheckedFile> skipped;
  for (const FileReport& file_report : file_reports) {
    const std::string path = format_location(file_report.location);
    if (file_report.state != FileState::Checked) {
      (file_report.state == FileState::Unreadable ? unreadable : skipped).push_back({path, file_report.problem});
      continue;
    }
    Json file = schema::File{.path = path,
                             .package = {format_distribution(file_report.distribution)},
                             .platform = {format_platform(file_report.host)},
                             .images = file_report.images};
    file[details_key] = make_details(file_report);
    write_text(separator + dump_json(file, -1));
    separator = ",";
  }
  write_text(std::format("],\n\"unreadable\": {},\"passed_over\": {}}}\n", dump_json(unreadable), dump_json(skipped)));
}

const char* get_role_name(FatbinRole role) {
  switch (role) {
    case FatbinRole::Relocatable:
      return "relocatable";
    case FatbinRole::Linked:
      return "linked";
    case FatbinRole::Embedded:
      return "embedded";
    default:
      return "ordinary";
  }
}

const char* get_codec_name(Codec codec) {
  switch (codec) {
    case Codec::None:
      return "none";
    case Codec::Lz4:
      return "lz4";
    case Codec::Zstd:
      return "zstd";
    default:
      return "other";
  }
}

schema::Fatbin make_fatbin_object(const ListedFatbin& listed) {
  schema::Fatbin object{.section = {listed.section},
                        .member = {listed.member},
                        .source = {listed.source},
                        .role = get_role_name(listed.fatbin.role),
                        .counts = listed.is_counted,
                        .entries = {}};
  for (const FatbinEntry& entry : listed.fatbin.entries)
    object.entries.push_back({entry.image, get_codec_name(entry.codec), entry.decompressed_size, entry.ptx_version});
  return object;
}

schema::Result make_result_object(const Gpu& gpu, const CompatibilityResult& result, const Fix& fix) {
  return {.gpu = {gpu.name},
          .cc = gpu.cc,
          .driver = {gpu.driver.text},
          .verdict = format_verdict(result.verdict),
          .error = result.error != CudaError::None ? std::optional(get_error_code(result.error)) : std::nullopt,
          .excuse = {get_exemption_name(result.exemption)},
          .containers = result.fatbins,
          .missing = result.missing,
          .reason = result.reason,
          .fix = {result.verdict == Verdict::Fails ? format_fix(fix) : ""},
          .command = {fix.command}};
}

}  // namespace

void write_check_json(const FileReports& file_reports, const Gpus& gpus, const TextSink& write_text,
                      std::string_view first_members) {
  write_json_report(file_reports, write_text, first_members, "results", [&gpus](const FileReport& file_report) {
    Json results = Json::array();
    for (size_t i = 0; i < gpus.size(); ++i)
      results.emplace_back(make_result_object(gpus[i], file_report.results[i], file_report.fixes[i]));
    return results;
  });
}

void write_list_json(const FileReports& file_reports, const TextSink& write_text) {
  write_json_report(file_reports, write_text, {}, "containers", [](const FileReport& file_report) {
    Json fatbins = Json::array();
    for (const ListedFatbin& listed : file_report.fatbins) fatbins.emplace_back(make_fatbin_object(listed));
    return fatbins;
  });
}

}  // namespace cuda_arch
