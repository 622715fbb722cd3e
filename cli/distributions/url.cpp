#include "cli/distributions/url.h"

#include <algorithm>
#include <cstdlib>
#include <format>

#include "probe/base/text.h"

namespace cuda_arch {
namespace {

bool is_variable_reference(std::string_view value) {
  const auto is_name_character = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  return remove_prefix(value, "${") && remove_suffix(value, "}") && std::ranges::all_of(value, is_name_character);
}

std::string_view redact_user_information(std::string_view user_information) {
  std::string_view password = user_information;
  const std::string_view user = consume_token(password, ":");
  const bool is_public = user_information == "git" ||
                         (is_variable_reference(user) && (password.empty() || is_variable_reference(password)));
  return is_public ? user_information : kRedactedValue;
}

// `parameters` starts with `?` or `#`. An item without `=` may be a bare token.
std::string redact_parameters(std::string_view parameters) {
  std::string redacted;
  while (!parameters.empty()) {
    const std::string_view item = parameters.substr(0, parameters.find_first_of("&#", 1));
    const size_t equals = item.find('=');
    const bool has_name =
        equals != std::string_view::npos && item.find_first_not_of('=', equals) != std::string_view::npos;
    redacted.append(item.substr(0, has_name ? equals + 1 : 1)).append(kRedactedValue);
    parameters.remove_prefix(item.size());
  }
  return redacted;
}

}  // namespace

std::string redact_url(std::string_view url) {
  const size_t separator = url.find("://");
  const std::string_view scheme = url.substr(0, separator == std::string_view::npos ? 0 : separator + 3);
  url.remove_prefix(scheme.size());
  std::string redacted(scheme);
  // A password may contain an unescaped `/`, in which case the text after the colon is not a port number.
  const std::string_view authority = url.substr(0, url.find_first_of("/?#"));
  const size_t colon = authority.rfind(':');
  const bool has_invalid_port = colon != std::string_view::npos && parse_int(authority.substr(colon + 1)) < 0;
  if (const size_t at_index = authority.contains('@') || !has_invalid_port ? authority.rfind('@') : url.rfind('@');
      at_index != std::string_view::npos) {
    redacted.append(redact_user_information(url.substr(0, at_index))).append("@");
    url.remove_prefix(at_index + 1);
  }
  std::string_view location = strip_url_parameters(url);
  const std::string_view parameters = url.substr(location.size());
  const std::string_view host = location.substr(0, location.find('/'));
  redacted += host;
  location.remove_prefix(host.size());
  if (!host.empty() && remove_prefix(location, "/t/")) {
    consume_token(location, "/");
    redacted += std::format("/t/{}/", kRedactedValue);
  }
  return std::format("{}{}{}", redacted, location, redact_parameters(parameters));
}

std::string get_file_url_path(std::string_view url) {
  if (!remove_prefix(url, "file://")) return {};
  remove_prefix(url, "localhost");
  if (!url.starts_with('/')) return {};
  std::string path;
  while (!url.empty()) {
    path += consume_token(url, "%");
    if (url.size() >= 2) path += static_cast<char>(std::strtol(std::string(url.substr(0, 2)).c_str(), nullptr, 16));
    url.remove_prefix(std::min<size_t>(2, url.size()));
  }
  return path;
}

}  // namespace cuda_arch
