#include "probe/gpu_list/cloud.h"

#include "probe/gpu_list/edit_distance.h"

namespace cuda_arch {
namespace {

struct InstanceFamily {
  const char* prefix;
  const char* product;
};
constexpr InstanceFamily kInstanceFamilies[] = {
#include "probe/data/cloud.inc"
};

// An Azure name embeds the size: Standard_NC6s_v3 belongs to the family "ncv3".
std::string get_azure_family(std::string_view instance_type) {
  remove_prefix(instance_type, "standard_");
  const size_t version = instance_type.rfind('v');
  return str_cat({instance_type.substr(0, 2),
                  version != std::string_view::npos && version > 1 ? instance_type.substr(version) : "v1"});
}

}  // namespace

CatalogMatch find_cloud_instance(std::string_view provider, std::string_view instance_type) {
  // Only the N series has GPUs: Standard_A2_v2 does not have an A2.
  if (provider == "azure" && !starts_with(get_azure_family(instance_type), "n")) return {};
  if (is_one_of(provider, "azure oci") || contains(instance_type, "+")) {
    for (std::string_view rest = instance_type; !rest.empty();) {
      std::string_view token = consume_token(rest, "_.+");
      remove_suffix(token, "bse");
      CatalogMatch match = find_product(token.substr(0, token.rfind("-v2")));
      if (match.cc) return match;
    }
    if (!remove_prefix(instance_type, "vm.")) remove_prefix(instance_type, "bm.");
  }
  const std::string name =
      str_cat({provider, ":", provider == "azure" ? get_azure_family(instance_type) : str_cat({instance_type})});
  const InstanceFamily* longest_match = nullptr;
  size_t shortest_rest = name.size();
  for (const InstanceFamily& family_row : kInstanceFamilies) {
    std::string_view rest = name;
    if (remove_prefix(rest, family_row.prefix) && (rest.empty() || rest[0] == '.' || rest[0] == '-') &&
        rest.size() < shortest_rest) {
      longest_match = &family_row;
      shortest_rest = rest.size();
    }
  }
  return longest_match != nullptr ? find_product(longest_match->product) : CatalogMatch();
}

std::string_view find_nearest_cloud_instance(std::string_view name) {
  const std::string lowered = to_lower(name);
  std::string_view rest = lowered;
  const std::string_view family = consume_token(rest, ".");
  NearestMatch nearest;
  for (const InstanceFamily& family_row : kInstanceFamilies)
    update_nearest_match(nearest, family_row.prefix, get_edit_distance(family, family_row.prefix));
  return nearest.distance <= get_max_edit_distance(family) ? nearest.name : std::string_view();
}

}  // namespace cuda_arch
