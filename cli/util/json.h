// JSON helpers, and serializers for the value types.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "cli/util/console.h"
#include "probe/cuda/architecture.h"

namespace cuda_arch {

using Json = nlohmann::ordered_json;

/// Returns `value` and a newline. Invalid UTF-8 bytes become U+FFFD. An `indent` of -1 gives one line.
inline std::string dump_json(const Json& value, int indent = 2) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

inline Json to_json_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

/// Returns the member `key`, or JSON null if `object` is not an object or has no such member.
inline const nlohmann::json& get_json_member(const nlohmann::json& object, const char* key) {
  static const nlohmann::json null_value;
  const auto found = object.find(key);
  return found != object.end() ? *found : null_value;
}

/// Returns an empty string if `value` is not a string.
inline std::string get_json_string(const nlohmann::json& value) {
  return value.is_string() ? value.get<std::string>() : "";
}
inline std::string get_json_string(const nlohmann::json& object, const char* key) {
  return get_json_string(get_json_member(object, key));
}

namespace detail {

std::string serialize_target(ArchTarget target);
/// Both throw `nlohmann::json::type_error` if `text` is malformed.
ArchTarget deserialize_target(std::string_view text);
std::pair<int, int> deserialize_version(std::string_view text);

}  // namespace detail
}  // namespace cuda_arch

/// "8.6".
template <class Tag>
struct nlohmann::adl_serializer<cuda_arch::VersionNumber<Tag>> {
  static void to_json(auto& value, cuda_arch::VersionNumber<Tag> version) {
    value = cuda_arch::format_version(version);
  }
  static void from_json(const auto& value, cuda_arch::VersionNumber<Tag>& version) {
    std::tie(version.major_version, version.minor_version) =
        cuda_arch::detail::deserialize_version(value.template get<std::string>());
  }
};

/// "86-real", "90a-virtual", "90-lto", "100-tile" or "90-unknown".
template <>
struct nlohmann::adl_serializer<cuda_arch::ArchTarget> {
  static void to_json(auto& value, cuda_arch::ArchTarget target) {
    value = cuda_arch::detail::serialize_target(target);
  }
  static void from_json(const auto& value, cuda_arch::ArchTarget& target) {
    target = cuda_arch::detail::deserialize_target(value.template get<std::string>());
  }
};

/// An empty optional is null.
template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  template <class BasicJson>
  static void to_json(BasicJson& value, const std::optional<Value>& optional) {
    value = optional ? BasicJson(*optional) : BasicJson();
  }
  static void from_json(const auto& value, std::optional<Value>& optional) {
    optional = value.is_null() ? std::optional<Value>() : std::optional<Value>(value.template get<Value>());
  }
};
