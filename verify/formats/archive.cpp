// Static archives in the GNU, BSD and Microsoft formats, and thin archives, which store only their members' paths.

#include "probe/base/file.h"
#include "verify/formats/formats.h"

namespace cuda_arch {
namespace {

constexpr uint64_t kMemberHeaderBytes = 60;
constexpr Field kMemberName{0, 16};
constexpr Field kMemberSize{48, 10};
constexpr int kMaxArchiveDepth = 4;

uint64_t parse_decimal_field(const Reader& file, uint64_t header_offset, std::string_view digits) {
  digits = trim_whitespace(digits);
  uint64_t value = 0;
  for (const char c : digits) {
    if (!is_digit(c))
      file.throw_corrupt({"the member header at offset ", header_offset, " has an invalid decimal field"});
    value = value * 10 + (c - '0');
  }
  return value;
}

// The symbol table lists each member that defines a symbol, and so reveals a truncation between two members.
void check_symbol_table(const Reader& file, const Reader& symbols) {
  const Reader table = symbols.to_big_endian();
  const uint64_t count = table.size() >= 4 ? table.read_u32(0) : 0;
  if (count != 0 && table.contains_range(4 * count, 4)) {
    file.check_range(table.read_u32(4 * count), kMemberHeaderBytes, "the last member header in the symbol table");
  }
}

void read_thin_member(const Reader& file, const std::string& name, const ReadContext& member) {
  if (member.directory == nullptr) return;
  const Reader bytes = Reader::from_file(is_absolute(name) ? name : *member.directory + name);
  if (bytes.read_at_most(0, 8) == "!<thin>\n")
    file.throw_corrupt({"the member ", sanitize_for_terminal(name), " is a nested thin archive"});
  read_detected_format(bytes, member);
  bytes.source().release_resources();
}

}  // namespace

void read_archive(const Reader& file, const ReadContext& context) {
  if (context.archive_depth >= kMaxArchiveDepth)
    file.throw_corrupt({"archives are nested more than ", kMaxArchiveDepth, " deep"});
  MemberStore* const store = context.store;
  if (!file.is_complete()) return scan_for_fatbins({file, "", context.member}, FatbinRole::Ordinary, context.binary);
  const bool is_thin = file.read_bytes(0, 8) == "!<thin>\n";
  Reader long_names = file.get_empty_slice();
  std::string previous_name;
  for (uint64_t offset = 8; offset < file.size();) {
    const std::string header =
        file.get_slice(offset, kMemberHeaderBytes, "the member header").read_bytes(0, kMemberHeaderBytes);
    if (!ends_with(header, "`\n")) file.throw_corrupt({"the member header at offset ", offset, " has no terminator"});
    const uint64_t header_offset = offset;
    const std::string_view name_field =
        trim_whitespace(std::string_view(header).substr(kMemberName.offset, kMemberName.size));
    const bool is_table =
        name_field == "/" || name_field == "//" || starts_with(name_field, "/SYM64") || starts_with(name_field, "/<");
    const uint64_t size =
        is_thin && !is_table
            ? 0
            : parse_decimal_field(file, header_offset,
                                  std::string_view(header).substr(kMemberSize.offset, kMemberSize.size));
    Reader bytes = file.get_slice(offset + kMemberHeaderBytes, size, "the member data");
    if (store != nullptr) bytes = store->buffer_member(bytes);
    if (name_field == "/" && offset == 8) check_symbol_table(file, bytes);
    if (name_field == "//") long_names = bytes;
    offset += kMemberHeaderBytes + size + size % 2;
    if (is_table) continue;

    std::string name = str_cat({name_field});
    if (starts_with(name_field, "#1/")) {
      const uint64_t length = parse_decimal_field(file, header_offset, name_field.substr(3));
      name = bytes.get_slice(0, length, "the member name").read_c_string(0);
      bytes = bytes.get_slice(length, size - length, "the member data");
    } else if (starts_with(name_field, "/")) {
      // A thin archive gives "/name:offset" for a member of another archive, which is then read in full.
      std::string_view reference = name_field.substr(1);
      const uint64_t name_offset = parse_decimal_field(file, header_offset, consume_token(reference, ": /"));
      name = long_names.read_at_most(name_offset, 4096);
      name = name.substr(0, name.find_first_of(std::string_view("\n\0", 2)));
    }
    if (ends_with(name, "/")) name.pop_back();
    const ReadContext member{context.binary, context.depth, context.directory, name, context.archive_depth + 1};
    std::vector<SectionView>& sections = context.binary.sections;
    const size_t first_section_index = sections.size();
    if (!is_thin) read_detected_format(bytes.copy_with_name(str_cat({file.name(), "!", name})), member);
    for (size_t i = first_section_index; store != nullptr && i < sections.size(); ++i)
      store->compact_section(sections[i]);
    if (is_thin && name != previous_name) read_thin_member(file, name, member);
    previous_name = name;
  }
}

}  // namespace cuda_arch
