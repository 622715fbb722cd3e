#include "cli/fleet/pci_bus.h"

#include <algorithm>
#include <format>
#include <fstream>

namespace cuda_arch {
namespace {

namespace fs = std::filesystem;

struct PciDevice {
  unsigned long id;
  ComputeCapability cc;
  const char* names;
};
constexpr PciDevice kPciDevices[] = {
#include "cli/fleet/pci_ids.inc"
};

// Returns 0 if the file cannot be read.
unsigned long read_hex_number(const fs::path& path) {
  unsigned long number = 0;
  std::ifstream(path) >> std::hex >> number;
  return number;
}

}  // namespace

PciGpu find_pci_gpu(unsigned long device_id) {
  const auto* device = std::ranges::find(kPciDevices, device_id, &PciDevice::id);
  if (device == std::end(kPciDevices)) return {std::format("NVIDIA device 0x{:04x}", device_id)};
  return {device->names, device->cc};
}

std::vector<PciGpu> detect_pci_gpus(const fs::path& devices_directory) {
  constexpr unsigned long kNvidiaVendorId = 0x10de;
  constexpr unsigned long kVgaControllerClass = 0x0300;
  constexpr unsigned long k3dControllerClass = 0x0302;
  std::vector<PciGpu> gpus;
  std::error_code error;
  for (fs::directory_iterator entry(devices_directory, error), end; !error && entry != end; entry.increment(error)) {
    // Audio functions, bridges and NVSwitch have the same vendor ID.
    const unsigned long device_class = read_hex_number(entry->path() / "class") >> 8;
    if (read_hex_number(entry->path() / "vendor") == kNvidiaVendorId &&
        (device_class == kVgaControllerClass || device_class == k3dControllerClass)) {
      gpus.push_back(find_pci_gpu(read_hex_number(entry->path() / "device")));
    }
  }
  return gpus;
}

}  // namespace cuda_arch
