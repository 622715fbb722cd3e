#include "probe/gpu_list/catalog.h"

#include "probe/cuda/architecture.h"
#include "probe/gpu_list/cloud.h"
#include "probe/gpu_list/edit_distance.h"
#include "probe/gpu_list/product_name.h"

namespace cuda_arch {
namespace {

constexpr Product kProducts[] = {
#include "probe/data/gpus.inc"
};
constexpr size_t kProductCount = sizeof kProducts / sizeof kProducts[0];

struct ProductKeys {
  ProductKeys() {
    for (size_t i = 0; i < kProductCount; ++i) keys[i] = parse_product_key(kProducts[i].name);
  }
  ProductKey keys[kProductCount];
};

const ProductKey& get_product_key(size_t index) {
  static const ProductKeys table;
  return table.keys[index];
}

bool has_candidate(const CatalogMatch& match, ComputeCapability cc) {
  for (int i = 0; i < match.count; ++i) {
    if (match.candidates[i]->cc == cc) return true;
  }
  return false;
}

// Adds `product`, unless `match` already has a candidate with the same compute capability.
void add_candidate(CatalogMatch& match, const Product& product) {
  if (has_candidate(match, product.cc) || match.count == CatalogMatch::kMaxCandidateCount) return;
  match.cc = product.cc;
  if (match.count != 0) match.cc.reset();
  match.name = product.name;
  match.candidates[match.count++] = &product;
}

void add_model_candidates(CatalogMatch& match, const std::string& model, unsigned product_lines) {
  for (size_t i = 0; i < kProductCount; ++i) {
    const ProductKey& key = get_product_key(i);
    if ((product_lines & ~key.product_lines) == 0 && key.model == model) add_candidate(match, kProducts[i]);
  }
}

// Removes the suffixes that never affect the compute capability: "Super", and the board letters of a vGPU name
// (A100D-40C, H100XM-80C).
std::string strip_model_suffix(std::string_view model, std::string_view name) {
  if (remove_suffix(model, "super")) return str_cat({model});
  const size_t dash = name.rfind('-');
  const bool is_virtual = dash != std::string_view::npos && name.size() - dash > 2 && is_digit(name[dash + 1]) &&
                          contains("QCBA", name.substr(name.size() - 1));
  return str_cat({is_virtual ? model.substr(0, model.find_last_of("0123456789") + 1) : model});
}

// Matches the GeForce 200 to 500 series and the Tesla products of the same generations.
bool is_before_kepler(std::string_view name) {
  const ProductKey key = parse_product_key(name);
  std::string_view model = key.model;
  remove_suffix(model, "ti");
  remove_suffix(model, "m");
  const bool is_geforce = contains(to_lower(name), "gt") && parse_int(model) >= 200 && parse_int(model) < 600;
  return is_geforce || is_one_of(model, "c1060 c2050 c2070 c2075 m2050 m2070 m2090 fermi");
}

// Returns an empty string if no product or keyword is within the maximum edit distance of `name`.
std::string_view find_nearest_name(std::string_view name, std::string_view keywords) {
  const std::string lowered = to_lower(name);
  NearestMatch nearest;
  while (!keywords.empty()) {
    const std::string_view keyword = consume_token(keywords, " ");
    update_nearest_match(nearest, keyword, 2 * get_edit_distance(lowered, to_lower(keyword)));
  }
  const ProductKey key = parse_product_key(name);
  for (size_t i = kProductCount; i-- > 0;) {
    const ProductKey& candidate = get_product_key(i);
    const size_t model_distance = 2 * get_edit_distance(key.model, candidate.model) +
                                  ((key.product_lines & ~candidate.product_lines) != 0 ? 1 : 0);
    update_nearest_match(nearest, kProducts[i].name, model_distance);
    update_nearest_match(
        nearest, kProducts[i].name,
        2 * get_edit_distance(normalize_product_name(name), normalize_product_name(kProducts[i].name)));
  }
  // Distances are doubled, so that a product line mismatch costs half an edit.
  return !key.model.empty() && nearest.distance / 2 <= get_max_edit_distance(key.model) ? nearest.name
                                                                                        : std::string_view();
}

}  // namespace

CatalogMatch find_product(std::string_view name) {
  CatalogMatch match;
  if (remove_suffix(name, "...")) {
    const std::string prefix = normalize_product_name(name);
    for (const Product& product : kProducts) {
      if (starts_with(normalize_product_name(product.name), prefix)) add_candidate(match, product);
    }
    if (match.count != 0) return match;
    // The truncation may be in a token after the model: "Tesla V100-SXM2-3...".
    const size_t last_separator = name.find_last_of(" -");
    name = name.substr(0, last_separator == std::string_view::npos ? 0 : last_separator);
    if (name.find_first_of("0123456789") == std::string_view::npos) return match;
  }
  const ProductKey key = parse_product_key(name);
  if (key.model.empty()) return match;
  add_model_candidates(match, key.model, key.product_lines);
  if (match.count == 0) add_model_candidates(match, key.model, key.product_lines & ~kQuadroBit);
  if (match.count == 0) add_model_candidates(match, strip_model_suffix(key.model, name), key.product_lines);
  if (!match.cc && match.count != 0) add_model_candidates(match, str_cat({"a", key.model}), key.product_lines);
  return match;
}

CatalogMatch find_gpu(std::string_view name) {
  constexpr size_t kMaxNameBytes = 256;
  if (name.size() > kMaxNameBytes) return {};
  if (!contains(name, ":")) return find_product(name);
  const std::string lowered = to_lower(name);
  std::string_view instance_type = lowered;
  const std::string_view provider = trim_whitespace(consume_token(instance_type, ":"));
  return find_cloud_instance(provider, trim_whitespace(instance_type));
}

bool is_contradiction(const CatalogMatch& match, ComputeCapability cc) {
  return match.count != 0 && !(match.cc && is_same_chip(cc, *match.cc)) && !has_candidate(match, cc);
}

std::string describe_candidates(const CatalogMatch& match) {
  std::string text;
  for (int i = 0; i < match.count; ++i) {
    append_list_item(text, ", ", {match.candidates[i]->name, " (", format_version(match.candidates[i]->cc), ")"});
  }
  return text;
}

std::string explain_contradiction(std::string_view name, const CatalogMatch& match, ComputeCapability cc) {
  return str_cat({"\"", sanitize_for_terminal(name), "\" contradicts compute capability ", format_version(cc),
                  ": the catalog lists ", describe_candidates(match), "."});
}

ErrorDetail explain_no_match(std::string_view name, const CatalogMatch& match, std::string_view keywords) {
  const std::string sanitized_name = sanitize_for_terminal(name);
  if (match.count != 0) {
    return {str_cat({"\"", sanitized_name, "\" is ambiguous: it could be ", describe_candidates(match), "."}),
            "Write the full name, or the compute capability."};
  }
  if (is_before_kepler(name)) {
    return {str_cat({"\"", sanitized_name,
                     "\" is too old: it is Fermi or earlier, for which CUDA 8 was the last toolkit."}),
            "Remove this GPU from the list."};
  }
  const std::string_view nearest =
      contains(name, ":") ? find_nearest_cloud_instance(sanitized_name) : find_nearest_name(sanitized_name, keywords);
  return {str_cat({"\"", sanitized_name, "\" is not a known GPU.",
                   nearest.empty() ? "" : str_cat({" Did you mean \"", nearest, "\"?"})}),
          "A compute capability such as 8.6 always works: nvidia-smi --query-gpu=compute_cap --format=csv"};
}

}  // namespace cuda_arch
