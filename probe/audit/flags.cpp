#include "probe/audit/flags.h"

namespace cuda_arch {
namespace {

constexpr const char* kGencodeOptions = "-gencode --generate-code";
constexpr const char* kArchOptions = "-arch --gpu-architecture";
constexpr const char* kCodeOptions = "-code --gpu-code";
constexpr const char* kClangArchOptions = "--cuda-gpu-arch --offload-arch";

// Returns the targets in an option value such as "sm_80" or "[sm_80,compute_80]".
ArchSet parse_option_targets(std::string_view value) {
  ArchSet images;
  while (!value.empty()) {
    const std::string_view token = consume_token(value, ",[]\"'\\=<>");
    const bool is_lto = starts_with(token, "lto_");
    const bool is_ptx = starts_with(token, "compute_");
    const std::optional<ArchSpec> spec = parse_arch_spec(is_lto ? token.substr(4) : token);
    if (!spec || !contains(token, "_")) continue;
    // LTO-IR becomes a cubin at the device link.
    insert_target(images, {spec->cc, spec->suffix, is_ptx ? ImageKind::Ptx : ImageKind::Cubin});
  }
  return images;
}

class ArchFlagParser {
 public:
  ArchFlagParser(std::string_view text, SuffixedTargets suffixed) : text_(text), suffixed_(suffixed) {}

  ArchFlags parse_flags() {
    while (offset_ < text_.size()) {
      if (!consume_expression_start() && !consume_flag()) copy_to_other_text(1);
    }
    // With -code, -arch only selects the virtual architecture, and adds no image.
    for (const ArchTarget image : has_code_option_ ? ArchSet() : arch_option_targets_) {
      insert_target(flags_.images, image);
      insert_target(flags_.images, {image.cc, image.suffix, ImageKind::Ptx});
      insert_target(flags_.images, {image.cc, 0, ImageKind::Ptx});
    }
    return flags_;
  }

 private:
  std::string_view get_remaining_text() const { return text_.substr(offset_); }

  void copy_to_other_text(size_t size) {
    str_append(flags_.other_text, {text_.substr(offset_, size)});
    offset_ += size;
  }

  // Tracks the open generator expressions in `conditions_`. Returns true if it consumed the start of an expression.
  bool consume_expression_start() {
    if (text_[offset_] == '>' && !conditions_.empty()) conditions_.pop_back();
    if (!starts_with(get_remaining_text(), "$<")) return false;
    for (const char* opening :
         {"$<$<COMPILE_LANGUAGE:CUDA>:", "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:", "$<BUILD_INTERFACE:", "$<1:"}) {
      if (!starts_with(get_remaining_text(), opening)) continue;
      conditions_ += 'y';
      copy_to_other_text(std::string_view(opening).size());
      return true;
    }
    // A wrapper such as Kokkos's nvcc_wrapper passes C++ flags to nvcc. The plan does not replace C++ flags.
    if (starts_with(get_remaining_text(), "$<$<COMPILE_LANGUAGE:CXX>:")) {
      conditions_ += 'n';
      copy_to_other_text(std::string_view("$<$<COMPILE_LANGUAGE:CXX>:").size());
      return true;
    }
    if (starts_with(get_remaining_text(), "$<TARGET_PROPERTY:")) flags_.is_resolved = false;
    conditions_ += '?';
    copy_to_other_text(2);
    return true;
  }

  // Returns the offset of the first separator or unmatched `>` or `)` at or after `offset`.
  size_t find_token_end(size_t offset) const {
    int depth = 0;
    for (; offset < text_.size(); ++offset) {
      const char c = text_[offset];
      if (c == '<') ++depth;
      if (c == ' ' || c == ';' || c == '\t' || c == '\n' || (c == '>' && depth-- == 0)) break;
      if (c == ')' && depth == 0) break;
    }
    return offset;
  }

  // Returns true if it consumed an architecture option and its value.
  bool consume_flag() {
    if (contains(conditions_, "n")) return false;
    if (offset_ > 0 && !contains(" ;:\t\n", text_.substr(offset_ - 1, 1))) return false;
    size_t end = find_token_end(offset_);
    std::string_view value = strip_quotes(text_.substr(offset_, end - offset_));
    const std::string_view name = consume_token(value, "=");
    if (is_one_of(name, "--options-file -optf")) flags_.is_resolved = false;
    const bool is_gencode = is_one_of(name, kGencodeOptions) || name == "arch";
    if (!is_gencode && !is_architecture_option(name) && !is_one_of(name, kClangArchOptions)) return false;
    if (value.empty()) {
      const size_t start = text_.find_first_not_of(" ;\t", end);
      if (start != end && start != std::string_view::npos)
        value = strip_quotes(text_.substr(start, find_token_end(start) - start));
      if (!value.empty()) end = find_token_end(start);
    }
    if (!(is_gencode && value.empty()) && !parse_flag_value(name, value, is_gencode)) {
      copy_to_other_text(end - offset_);
      return true;
    }
    std::string flag_text = str_cat({text_.substr(offset_, end - offset_)});
    for (char& c : flag_text) c = c == ';' ? ' ' : c;
    append_list_item(flags_.flag_text, " ", {flag_text});
    offset_ = end;
    return true;
  }

  // Records the targets in `value`. Returns false if the flag must remain in `other_text`, as "-arch x86_64" does.
  bool parse_flag_value(std::string_view name, std::string_view value, bool is_gencode) {
    const size_t code_offset = is_gencode ? value.find("code=") : std::string_view::npos;
    const ArchSet images =
        parse_option_targets(code_offset != std::string_view::npos
                                 ? value.substr(code_offset, value.find("arch=", code_offset) - code_offset)
                                 : value);
    const bool is_keyword = is_one_of(value, "native all all-major");
    if (images.empty() && !is_keyword) {
      if (contains(value, "$<")) flags_.is_resolved = false;
      return false;
    }
    for (const ArchTarget image : images) {
      if (image.suffix != 0 && suffixed_ == SuffixedTargets::Exclude) return false;
    }
    if (contains(conditions_, "?")) {
      flags_.is_resolved = false;
      return true;
    }
    if (value == "native") flags_.native = true;
    if (is_keyword && value != "native") flags_.preset = value;
    has_code_option_ = has_code_option_ || is_one_of(name, kCodeOptions);
    for (const ArchTarget image : images)
      insert_target(is_one_of(name, kArchOptions) ? arch_option_targets_ : flags_.images, image);
    return true;
  }

  std::string_view text_;
  SuffixedTargets suffixed_;
  size_t offset_ = 0;
  /// For each open generator expression, whether it applies to CUDA sources: 'y', 'n', or '?' if unknown.
  std::string conditions_;
  ArchSet arch_option_targets_;
  bool has_code_option_ = false;
  ArchFlags flags_;
};

}  // namespace

bool is_architecture_option(std::string_view name) {
  return is_one_of(name, kGencodeOptions) || is_one_of(name, kArchOptions) || is_one_of(name, kCodeOptions);
}

ArchFlags parse_arch_flags(std::string_view text, SuffixedTargets suffixed) {
  return ArchFlagParser(text, suffixed).parse_flags();
}

}  // namespace cuda_arch
