// Fuzzes every input format of `cuda-arch fleet`. The output must parse as a fleet file.

#include <cstdint>
#include <cstdlib>

#include "cli/fleet/fleet_builder.h"
#include "cli/fleet/fleet_csv.h"
#include "probe/base/error.h"
#include "probe/gpu_list/fleet_file.h"

using namespace cuda_arch;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // read_text_file rejects NUL bytes.
  if (text.contains('\0')) return -1;
  std::string csv;
  try {
    FleetBuilder fleet({});
    fleet.parse_input(text, "input");
    csv = format_fleet(fleet.get_merged_gpus());
  } catch (const Error&) {
    return 0;
  }
  if (parse_fleet(csv, "output", make_newest_toolkit()).empty()) std::abort();
  return 0;
}
