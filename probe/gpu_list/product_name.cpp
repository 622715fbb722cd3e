#include "probe/gpu_list/product_name.h"

namespace cuda_arch {
namespace {

// Optional tokens that distinguish products when present. They may be concatenated with the model.
constexpr const char* kProductLines[] = {"quadro", "gtx", "rtx", "gt", "pro", "ada", "blackwell", "pascal", "jetson"};
// Tokens that never affect the chip. Those of the first list may be concatenated with the model.
constexpr const char* kIgnoredAffixes[] = {"nvidia", "geforce", "tesla", "agx", "pcie", "nvl", "sxm"};
constexpr const char* kIgnoredTokens =
    "gpu laptop mobile notebook generation gen lovelace edition embedded oem max q maxq with design mig shared invalid "
    "mega vws dgxs fhhl cnx active lc ac server workstation nvgpu tegra grid developer kit sff drive igx tensor core "
    "gb gib me gfx";

// Matches tokens that follow the model: 80GB, SXM4, HBM3e, NVL72, the "3g" of a MIG profile, the "24Q" of a vGPU.
bool is_size_or_board(std::string_view token) {
  if (starts_with(token, "sxm") || starts_with(token, "hbm") || starts_with(token, "nvl")) return true;
  size_t digit_count = 0;
  while (digit_count < token.size() && is_digit(token[digit_count])) ++digit_count;
  if (digit_count == token.size()) return is_one_of(token, "16 32 40 80 94 141");
  return digit_count > 0 && is_one_of(token.substr(digit_count), "gb gib g q c b a");
}

// Removes the GPU count from "2 x 3090", "8xH100" or "3090 x2".
std::string_view strip_gpu_count(std::string_view name) {
  const size_t digit_count = name.find_first_not_of("0123456789");
  std::string_view rest =
      digit_count == 1 || digit_count == 2 ? trim_whitespace(name.substr(digit_count)) : std::string_view();
  for (const char* multiplier_sign : {"x", "X", "*", "\xC3\x97"}) {
    if (remove_prefix(rest, multiplier_sign)) return rest;
  }
  const size_t last = name.rfind(" x");
  return last != std::string_view::npos && name.size() - last <= 5 &&
                 parse_int(trim_whitespace(name.substr(last + 2))) > 0
             ? name.substr(0, last)
             : name;
}

bool strip_affix(std::string_view& token, std::string_view affix) {
  return remove_prefix(token, affix) || remove_suffix(token, affix);
}

}  // namespace

ProductKey parse_product_key(std::string_view name) {
  const std::string lowered = to_lower(strip_gpu_count(name));
  ProductKey key;
  for (std::string_view rest = lowered; !rest.empty();) {
    size_t size = 0;
    while (size < rest.size() && (is_letter(rest[size]) || is_digit(rest[size]))) ++size;
    std::string_view token = rest.substr(0, size);
    rest.remove_prefix(size < rest.size() ? size + 1 : size);
    const bool is_memory = parse_int(token) > 0 && is_one_of(trim_whitespace(rest).substr(0, 2), "gb gi");
    if (is_one_of(token, kIgnoredTokens) || (!key.model.empty() && (is_memory || is_size_or_board(token)))) continue;
    for (bool stripped = true; stripped && token.size() > 1;) {
      stripped = false;
      unsigned bit = 1;
      for (const char* product_line : kProductLines) {
        if (strip_affix(token, product_line)) {
          key.product_lines |= bit;
          stripped = true;
        }
        bit *= 2;
      }
      for (const char* affix : kIgnoredAffixes) stripped = strip_affix(token, affix) || stripped;
    }
    str_append(key.model, {token});
  }
  return key;
}

std::string normalize_product_name(std::string_view name) {
  std::string out;
  for (const char c : to_lower(name)) {
    if (is_letter(c) || is_digit(c)) out += c;
  }
  return starts_with(out, "nvidia") ? out.substr(6) : out;
}

}  // namespace cuda_arch
