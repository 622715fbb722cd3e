// Parses reports with a line or a block for each device: `nvidia-smi -q`, deviceQuery, llama.cpp, lspci and PowerShell
// lists.
#include <cstdlib>

#include "cli/fleet/fleet_builder.h"
#include "cli/fleet/pci_bus.h"

namespace cuda_arch {
namespace {

// Returns the text between the first `open` and the next `close` or the end. Returns an empty view if `open` is absent.
std::string_view find_delimited_text(std::string_view text, std::string_view open, std::string_view close) {
  const size_t offset = text.find(open);
  if (offset == std::string_view::npos) return {};
  text.remove_prefix(offset + open.size());
  return text.substr(0, text.find(close));
}

// Parses "01:00.0 3D controller [0302]: NVIDIA Corporation GA100 [A100 PCIe 40GB] [10de:20f1] (rev a1)". The device ID
// is more reliable than the name.
void parse_lspci_line(std::string_view line, GpuRecord& record) {
  std::string_view device_id = find_delimited_text(line, "[10de:", "]");
  if (device_id.empty()) device_id = find_delimited_text(line, "Corporation Device ", " ");
  const std::string_view description = find_delimited_text(line, "NVIDIA Corporation ", " (rev");
  const std::string_view product = find_delimited_text(description, "[", "]");
  record.name = product.empty() || product.starts_with("10de:")
                    ? description
                    : trim_whitespace(product.substr(0, product.find(" / ")));
  for (const char* suffix : {" Lite Hash Rate", " LHR", " Rev. ", " Refresh"})
    record.name = record.name.substr(0, record.name.find(suffix));
  const PciGpu gpu = find_pci_gpu(std::strtoul(std::string(device_id).c_str(), nullptr, 16));
  record.cc = gpu.cc;
  if (gpu.cc && product.empty()) record.name = gpu.name;
}

class DeviceReportParser {
 public:
  bool parse_lines(FleetInput& input, FleetBuilder& fleet) {
    bool found = false;
    for (InputLine& line : input.lines) {
      if (!line.consumed && parse_line(input, line)) line.consumed = found = true;
    }
    for (const GpuRecord& record : records_) fleet.add_record(record);
    return found;
  }

 private:
  // Returns whether `line` belongs to a device report.
  bool parse_line(const FleetInput& input, const InputLine& line) {
    const std::string_view text = trim_whitespace(line.text);
    if (!text.contains(':') && !text.contains("CUDA Driver")) return false;
    const auto append_record = [&](std::string_view name, Driver driver = {}) -> GpuRecord& {
      return records_.emplace_back(
          GpuRecord{format_position(input, line), {}, std::string(name), {}, std::move(driver)});
    };
    GpuRecord* last = records_.empty() ? nullptr : &records_.back();
    const std::string_view device = text.starts_with("Device ") ? find_delimited_text(text, ": ", "\n") : "";
    if (const std::string_view driver = find_labeled_value(text, "Driver Version"); !driver.empty()) {
      query_driver_ = parse_driver(driver);
    } else if (const std::string_view product = find_labeled_value(text, "Product Name"); !product.empty()) {
      append_record(product, query_driver_);
    } else if (device.contains(", compute capability ")) {
      append_record(device.substr(0, device.find(", compute"))).cc =
          parse_capability_token(find_delimited_text(device, "capability ", ","));
    } else if (device.starts_with('"')) {
      append_record(strip_quotes(device));
    } else if (const std::string_view cc = find_labeled_value(text, "CUDA Capability Major/Minor version number");
               last != nullptr && !cc.empty()) {
      last->cc = parse_capability_token(cc);
    } else if (std::string_view rest = text;
               last != nullptr && remove_prefix(rest, "CUDA Driver Version / Runtime Version")) {
      last->driver = parse_driver(trim_whitespace(rest.substr(0, rest.find('/'))));
    } else if (text.contains(": NVIDIA Corporation ")) {
      // Audio functions, bridges and subsystems have the same vendor.
      if (text.contains("VGA compatible") || text.contains("3D controller")) parse_lspci_line(text, append_record({}));
    } else if (const std::string_view adapter = find_labeled_value(text, "Name"); adapter.starts_with("NVIDIA ")) {
      append_record(adapter);
    } else if (const std::string_view version = find_labeled_value(text, "DriverVersion"); !version.empty()) {
      if (last != nullptr && last->position == format_position(input, {.text = {}, .number = line.number - 1}))
        last->driver = parse_driver(version);
    } else {
      return false;
    }
    return true;
  }

  std::vector<GpuRecord> records_;
  Driver query_driver_;  ///< From the last "Driver Version" line of `nvidia-smi -q`.
};

}  // namespace

bool parse_device_reports(FleetInput& input, FleetBuilder& fleet) {
  return DeviceReportParser().parse_lines(input, fleet);
}

}  // namespace cuda_arch
