// The URLs in package metadata, which may contain credentials.
#pragma once

#include <string>
#include <string_view>

namespace cuda_arch {

inline constexpr std::string_view kRedactedValue = "****";

/// Replaces every part of `url` that can hold a credential with `kRedactedValue`: the user information, each value of
/// the query and of the fragment, and the token of a `/t/TOKEN/` path. The SSH user `git` and references to environment
/// variables, which pip expands, are kept.
std::string redact_url(std::string_view url);
/// Returns `url` without its query and fragment.
inline std::string_view strip_url_parameters(std::string_view url) { return url.substr(0, url.find_first_of("?#")); }
/// Returns the absolute path that a `file:` URL names, or an empty string for any other URL.
std::string get_file_url_path(std::string_view url);

}  // namespace cuda_arch
