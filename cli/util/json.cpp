#include "cli/util/json.h"

#include <algorithm>

namespace cuda_arch::detail {
namespace {

struct ImageKindName {
  ImageKind kind;
  std::string_view name;
};
constexpr ImageKindName kImageKindNames[] = {{ImageKind::Cubin, "real"},
                                             {ImageKind::Ptx, "virtual"},
                                             {ImageKind::Lto, "lto"},
                                             {ImageKind::Tile, "tile"},
                                             {ImageKind::Unknown, "unknown"}};

[[noreturn]] void throw_type_error(std::string_view expected, std::string_view text) {
  constexpr int kWrongTypeId = 302;
  throw nlohmann::json::type_error::create(
      kWrongTypeId, std::format("expected {}, but found \"{}\"", expected, sanitize_for_terminal(text)), nullptr);
}

}  // namespace

std::string serialize_target(ArchTarget target) {
  return std::format("{}-{}", format_arch_number(target),
                     std::ranges::find(kImageKindNames, target.kind, &ImageKindName::kind)->name);
}

ArchTarget deserialize_target(std::string_view text) {
  std::string_view kind_name = text;
  std::string_view digits = consume_token(kind_name, "-");
  const char suffix = !digits.empty() && is_letter(digits.back()) ? digits.back() : '\0';
  if (suffix != 0) digits.remove_suffix(1);
  const int number = parse_int(digits);
  const auto* const row = std::ranges::find(kImageKindNames, kind_name, &ImageKindName::name);
  if (number < 0 || row == std::end(kImageKindNames)) throw_type_error("a target such as 86-real", text);
  return {from_arch_number(number), suffix, row->kind};
}

std::pair<int, int> deserialize_version(std::string_view text) {
  std::string_view rest = text;
  const int major_version = parse_int(consume_token(rest, "."));
  const int minor_version = parse_int(rest);
  if (major_version < 0 || minor_version < 0) throw_type_error("a version such as 8.6", text);
  return {major_version, minor_version};
}

}  // namespace cuda_arch::detail
