#include "cli/distributions/distribution.h"

#include <algorithm>

#include "probe/base/text.h"

namespace cuda_arch {
namespace {

struct AddOn {
  std::string_view name;
  ComputeCapability minimum;
};
constexpr AddOn kAddOns[] = {
#include "cli/distributions/add_ons.inc"
};

constexpr std::string_view kTorchCompanions[] = {
#include "cli/distributions/torch_companions.inc"
};

}  // namespace

std::string normalize_distribution_name(std::string_view name) {
  std::string normalized = to_lower(name);
  std::ranges::replace(normalized, '_', '-');
  return normalized;
}

bool is_torch(const Distribution& distribution) {
  return is_one_of(to_lower(distribution.name), "torch pytorch libtorch");
}

bool is_nvidia_distribution(const Distribution& distribution) {
  return normalize_distribution_name(distribution.name).starts_with("nvidia-");
}

bool is_torch_companion(const Distribution& distribution) {
  return std::ranges::contains(kTorchCompanions, normalize_distribution_name(distribution.name));
}

std::optional<ComputeCapability> find_add_on_minimum(const Distribution& distribution) {
  const auto* const row = std::ranges::find(kAddOns, normalize_distribution_name(distribution.name), &AddOn::name);
  return row != std::end(kAddOns) ? std::optional(row->minimum) : std::nullopt;
}

bool is_locally_built(const Distribution& distribution) {
  return distribution.kind != Distribution::Pip && distribution.kind != Distribution::Conda &&
         distribution.kind != Distribution::WheelFile;
}

bool has_valid_name(const Distribution& distribution) {
  const auto is_valid = [](std::string_view text) {
    const auto is_allowed = [](char c) { return is_letter(c) || is_digit(c) || std::string_view("._-+!").contains(c); };
    return !text.starts_with('-') && !text.starts_with('.') && std::ranges::all_of(text, is_allowed);
  };
  return !distribution.name.empty() && is_valid(distribution.name) && is_valid(distribution.version);
}

std::string format_distribution(const Distribution& distribution) {
  if (distribution.kind == Distribution::None) return {};
  return distribution.version.empty() ? distribution.name : distribution.name + " " + distribution.version;
}

}  // namespace cuda_arch
