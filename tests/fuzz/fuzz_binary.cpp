// Fuzzes the binary readers and the compatibility check, on a file in memory and on the same bytes as a stream.

#include "cli/archives/sparse_capture.h"
#include "cli/archives/streamed_file.h"
#include "cli/scan/check_binary.h"
#include "probe/base/error.h"

using namespace cuda_arch;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  const ScanRequest request{{{"", {6, 1}},
                             {"", {8, 7}, GpuOrigin::Named, parse_driver("13.0")},
                             {"", {9, 0}, GpuOrigin::Named, parse_driver("12.2")}}};
  try {
    FileReports file_reports;
    const Binary binary = read_binary(Reader::from_bytes(bytes, "input"), "input", ReadDepth::Everything);
    check_binary(binary, {"input"}, request, file_reports);
    check_binary(binary, {"input"}, {}, file_reports);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): rejecting the input is a valid result.
  }
  try {
    // A declared size above kMaxBufferedMemberBytes selects the sparse capture.
    FileReports file_reports;
    std::string_view rest = std::string_view(bytes).substr(std::min(size, kFormatDetectionBytes));
    const ChunkSource read_chunk = [&rest] {
      const std::string_view chunk = rest.substr(0, 1000);
      rest.remove_prefix(chunk.size());
      return chunk;
    };
    const StreamedFile file{bytes.substr(0, kFormatDetectionBytes), read_chunk, uint64_t{1} << 30, "input"};
    check_binary(read_streamed_binary(file, "input", ReadDepth::Everything), {"input"}, request, file_reports);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
