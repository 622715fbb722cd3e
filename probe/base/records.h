// The format in which the CMake module passes text to its executables.
//
// A file consists of `key=value` records, each terminated by the control character RS. US separates the fields of a
// value. Neither character can be typed into a setting, so the format has no quoting.
#pragma once

#include "probe/base/text.h"

namespace cuda_arch {

constexpr const char* kRecordSeparator = "\x1e";
constexpr const char* kFieldSeparator = "\x1f";

/// Returns the value of the first record with `key`, or an empty string.
std::string_view get_record_value(std::string_view records, std::string_view key);
/// Whether the value of `key` is "1".
bool get_record_flag(std::string_view records, std::string_view key);

}  // namespace cuda_arch
