// Identifies GPUs by PCI device ID, on a machine that has no working driver.
#pragma once

#include <filesystem>

#include "probe/cuda/gpu.h"

namespace cuda_arch {

struct PciGpu {
  std::string name;
  std::optional<ComputeCapability> cc{};  ///< Empty if pci_ids.inc lacks the device ID.
};

/// For a `device_id` that pci_ids.inc lacks, the name is "NVIDIA device 0x1234".
PciGpu find_pci_gpu(unsigned long device_id);
/// Returns NVIDIA's display and 3D controllers in a sysfs directory of PCI devices.
std::vector<PciGpu> detect_pci_gpus(const std::filesystem::path& devices_directory = "/sys/bus/pci/devices");

}  // namespace cuda_arch
