#include <filesystem>
#include <format>
#include <fstream>
#include <random>

#include "cli/archives/sparse_capture.h"
#include "tests/unit/synthetic_fatbins.h"
#include "verify/link/link_line.h"

namespace cuda_arch {
namespace {

using testing::ElementsAre;

// Returns "OFFSET:TARGETS " for each fatbin that a scan of `file` finds.
std::string format_scanned_fatbins(const Reader& file) {
  Binary binary;
  scan_for_fatbins({file, "", ""}, FatbinRole::Embedded, binary);
  std::string text;
  for (const Fatbin& fatbin : binary.fatbins)
    text += std::format("{}:{} ", fatbin.offset, format_cmake_targets(get_fatbin_targets(fatbin)));
  return text;
}

TEST(Reader, RejectsAccessOutsideItsRange) {
  const Reader slice = Reader::from_bytes("0123456789", "a.so").get_slice(2, 4, "the section");
  EXPECT_EQ(slice.read_bytes(1, 3), "345");
  EXPECT_EQ(slice.to_big_endian().read_u16(0), 0x3233U);
  EXPECT_THAT(capture_error([&] { slice.read_u32(1); }), HasSubstr("a.so: truncated or corrupt file"));
  EXPECT_THAT(capture_error([&] { slice.get_slice(1, ~uint64_t{0}, "the table"); }),
              HasSubstr("the table (offset 1, size 18446744073709551615) exceeds the size of the enclosing range (4)"));
  EXPECT_THAT(capture_error([&] { slice.read_bytes(0, ~size_t{0}); }), HasSubstr("exit 2"));
}

TEST(Elf, ReportsOffsetAndSizesOfTruncatedSectionHeaderTable) {
  std::string bytes(kElfMagic);
  bytes.resize(4096);
  write_uint(bytes, 40, 8, 81920);  // e_shoff
  write_uint(bytes, 58, 2, 64);     // e_shentsize
  write_uint(bytes, 60, 2, 31);     // e_shnum
  EXPECT_THAT(capture_error([&] { read_binary(Reader::from_bytes(bytes, "libx.so"), "libx.so"); }),
              HasSubstr("libx.so: truncated or corrupt file: the section header table (offset 81920, size 1984) "
                        "exceeds the file size (4096).\n"));
}

TEST(Fatbin, RejectsEveryTruncation) {
  const std::string fatbin = make_fatbin_bytes(parse_test_targets("80;90a-real"));
  for (size_t size = 4; size < fatbin.size(); ++size) {
    EXPECT_THAT(capture_error([&] { read_binary(Reader::from_bytes(fatbin.substr(0, size), "k.fatbin"), "k.fatbin"); }),
                HasSubstr("k.fatbin"))
        << size;
  }
  EXPECT_EQ(format_cmake_targets(get_fatbin_targets(read_binary(Reader::from_bytes(fatbin, ""), "").fatbins.at(0))),
            "80-real;80-virtual;90a-real");
}

TEST(Fatbin, ScanSkipsMagicWithoutValidHeader) {
  EXPECT_EQ(format_scanned_fatbins(Reader::from_bytes(
                std::format("abc{}0123456789{}", kFatbinMagic, make_fatbin_bytes(parse_test_targets("75-real"))), "")),
            "21:75-real ");
}

TEST(Stream, RetainsEveryFatbinAcrossChunkBoundaries) {
  std::mt19937 random(3);
  for (int iteration = 0; iteration < 4; ++iteration) {
    std::string bytes(kFormatDetectionBytes, 'x');
    while (bytes.size() < size_t{10} << 20) {
      bytes.append(random() % 20000, '\xBA');
      bytes += make_fatbin_bytes(parse_test_targets(random() % 2 == 0 ? "80;90" : "75-real"),
                                 random() % 2 == 0 ? 8 : random() % 60000);
    }
    std::string_view rest = std::string_view(bytes).substr(kFormatDetectionBytes);
    const ChunkSource read_chunk = [&] {
      const std::string_view chunk = rest.substr(0, 1 + random() % (iteration < 2 ? 300 : 70000));
      rest.remove_prefix(chunk.size());
      return chunk;
    };
    const Reader streamed =
        capture_stream(bytes.substr(0, kFormatDetectionBytes), read_chunk, iteration % 2 == 0 ? bytes.size() : 0, "");
    EXPECT_FALSE(streamed.is_complete());
    EXPECT_EQ(format_scanned_fatbins(streamed), format_scanned_fatbins(Reader::from_bytes(bytes, "")));
  }
}

TEST(LinkLine, SplitsResponseFileAtUnquotedWhitespace) {
  constexpr std::string_view kText = "a \"b c\"\n d\\ e \"\"";
  EXPECT_THAT(split_quoted_arguments(kText), ElementsAre("a", "\"b c\"", "d\\ e", "\"\""));
  EXPECT_THAT(split_response_file(kText), ElementsAre("a", "b c", "d e", ""));
}

TEST(LinkLine, ClassifiesArguments) {
  const LinkLine line = parse_link_line({"main.o", "-o", "app", "-L/a", "-L", "/b", "/LIBPATH:\"c d\"", "-LIBPATH:e",
                                         "-lm", "-l", "z", "-Wl,--whole-archive,libk.a", "-L"});
  EXPECT_EQ(line.output, "app");
  EXPECT_THAT(line.directories, ElementsAre("/a", "/b", "c d", "e"));
  EXPECT_THAT(line.library_names, ElementsAre("m", "z"));
  EXPECT_THAT(line.files, ElementsAre("main.o", "libk.a"));
}

TEST(LinkLine, ExpandsResponseFilesInOrder) {
  const std::string path = testing::TempDir() + "cuda_arch_link_line.rsp";
  std::ofstream(path) << R"(--output=app "/a b/libx.so" C:\lib\y.lib)";
  const LinkLine line = parse_link_line({"first.o", "@" + path, "@" + path + ".missing", "last.o"});
  std::filesystem::remove(path);
  EXPECT_EQ(line.output, "app");
  EXPECT_THAT(line.files, ElementsAre("first.o", "/a b/libx.so", "C:\\lib\\y.lib", "last.o"));
}

}  // namespace
}  // namespace cuda_arch
