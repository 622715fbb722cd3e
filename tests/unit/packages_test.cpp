#include "cli/scan/distribution_context.h"
#include "cli/scan/path_list.h"
#include "cli/util/json.h"
#include "tests/unit/file_reports.h"

namespace cuda_arch {
namespace {

Distribution find_file_owner(const Location& file, const MetadataFiles& metadata_files) {
  FileReports file_reports{make_file_report(file, Verdict::Runs)};
  assign_distributions(metadata_files, file_reports);
  return file_reports[0].distribution;
}

TEST(Ownership, RecordOwnsOnlyListedFiles) {
  const MetadataFiles metadata_files{
      parse_metadata({"/site!/my_ext-1.0.dist-info/RECORD"}, "ext/a.so,x,1\r\n\"ext/b,c.so\",x,1\n"),
      parse_metadata({"/site!/my_ext-1.0.dist-info/METADATA"}, "Name: my-ext\nVersion: 1.0+cu12\n")};
  EXPECT_EQ(format_distribution(find_file_owner({"/site!/ext/a.so"}, metadata_files)), "my-ext 1.0+cu12");
  EXPECT_EQ(format_distribution(find_file_owner({"/site!/ext/b,c.so"}, metadata_files)), "my-ext 1.0+cu12");
  EXPECT_EQ(format_distribution(find_file_owner({"/site!/ext/other.so"}, metadata_files)), "");
}

TEST(Ownership, CondaRecordOverridesPipRecord) {
  const MetadataFiles metadata_files{
      parse_metadata({"/env/conda-meta/k-1-h0.json"}, R"({"name": "k", "version": "1", "files": ["site/k.so"]})"),
      parse_metadata({"/env/site/k-1.dist-info/RECORD"}, "k.so,x,1\n")};
  EXPECT_EQ(find_file_owner({"/env/site/k.so"}, metadata_files).kind, Distribution::Conda);
}

TEST(Ownership, EditableInstallOwnsSourceDirectory) {
  const MetadataFiles metadata_files{parse_metadata({"/site/e-2.dist-info/direct_url.json"},
                                                    R"({"url": "file:///my%20ext", "dir_info": {"editable": true}})")};
  EXPECT_EQ(find_file_owner({"/my ext/deep/a.so"}, metadata_files).source, "/my ext");
}

TEST(Ownership, WheelOwnsAllMembers) {
  const Location wheel{"/dist/w.whl"};
  const MetadataFiles metadata_files{
      parse_metadata(wheel.get_member("w-3.dist-info/METADATA"), "Name: w\nVersion: 3\n")};
  EXPECT_EQ(format_distribution(find_file_owner(wheel.get_member("w.libs/a.so"), metadata_files)), "w 3");
  EXPECT_EQ(format_distribution(find_file_owner({"/dist/a.so"}, metadata_files)), "");
}

TEST(PathList, ReturnsEveryPathInOrder) {
  const std::string long_directory(300, 'd');
  const std::vector<std::string> expected{"", "usr/lib/a.so",        "usr/lib/a.so.1",     "usr", "usr",
                                          "", long_directory + "/a", long_directory + "/b"};
  PathList list;
  for (const std::string& path : expected) list.add_path(path);
  std::vector<std::string> actual;
  list.visit_paths([&actual](std::string_view path) { actual.emplace_back(path); });
  EXPECT_EQ(actual, expected);
}

TEST(JsonSerializers, RoundTripValueTypes) {
  for (const ImageKind kind : {ImageKind::Cubin, ImageKind::Ptx, ImageKind::Lto, ImageKind::Tile, ImageKind::Unknown}) {
    const ArchTarget target{{10, 0}, 'f', kind};
    EXPECT_TRUE(Json(target).get<ArchTarget>() == target);
  }
  EXPECT_EQ(Json(ArchTarget{{8, 6}}).dump(), R"("86-real")");
  for (const auto version : {std::optional<CudaVersion>(), std::optional(CudaVersion{12, 10})})
    EXPECT_EQ(nlohmann::json(version).get<std::optional<CudaVersion>>(), version);
  EXPECT_THROW(Json("86").get<ArchTarget>(), nlohmann::json::type_error);
  EXPECT_THROW(Json("12").get<CudaVersion>(), nlohmann::json::type_error);
}

}  // namespace
}  // namespace cuda_arch
