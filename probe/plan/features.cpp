#include "probe/plan/features.h"

namespace cuda_arch {
namespace {

struct PreferenceName {
  Preference preference;
  const char* name;
};
constexpr PreferenceName kPreferenceNames[] = {
    {Preference::Baseline, "baseline"}, {Preference::Family, "family"}, {Preference::Specific, "specific"}};

// Returns false if `token` is invalid, or conflicts with an earlier token as 100a does with 100f.
bool parse_feature(std::string_view token, Features& features) {
  for (const PreferenceName& entry : kPreferenceNames) {
    if (token != entry.name) continue;
    features.preference = entry.preference;
    return true;
  }
  const std::optional<ArchSpec> spec = parse_arch_spec(token);
  if (!spec || spec->suffix == 0) return false;
  const bool is_plausible = find_architecture(spec->cc) != nullptr || spec->cc > get_newest_capability();
  if (!is_plausible || !is_suffix_supported(spec->cc, spec->suffix)) return false;
  insert_target(features.required_targets, {spec->cc, spec->suffix});
  return !contains_target(features.required_targets, {spec->cc, spec->suffix == 'a' ? 'f' : 'a'});
}

}  // namespace

bool parse_features(std::string_view text, Features& features) {
  features = {};
  const std::string lowercase = to_lower(text);
  for (std::string_view rest = lowercase; !rest.empty();) {
    std::string_view token = strip_quotes(consume_token(rest, ";, "));
    // `?` is redundant: a required target has no effect unless its compute capability is planned.
    remove_suffix(token, "?");
    if (!token.empty() && !parse_feature(token, features)) return false;
  }
  return true;
}

char get_required_suffix(const Features& features, ComputeCapability cc) {
  for (const ArchTarget target : features.required_targets) {
    if (is_same_chip(target.cc, cc)) return target.suffix;
  }
  return 0;
}

}  // namespace cuda_arch
