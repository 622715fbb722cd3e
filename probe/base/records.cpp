#include "probe/base/records.h"

namespace cuda_arch {

std::string_view get_record_value(std::string_view records, std::string_view key) {
  while (!records.empty()) {
    std::string_view value = consume_token(records, kRecordSeparator);
    if (consume_token(value, "=") == key) return value;
  }
  return {};
}

bool get_record_flag(std::string_view records, std::string_view key) { return get_record_value(records, key) == "1"; }

}  // namespace cuda_arch
