#include "probe/detect/gpu_detection.h"

#include <filesystem>
#include <fstream>

#include "cli/fleet/pci_bus.h"
#include "tests/unit/support.h"

namespace cuda_arch {
namespace {

TEST(Detection, IncompleteOutputReturnsNoGpu) {
  const Detection detection = parse_detection({ProcessResult::Crashed, 11, "cuda-arch\tgpu\t86\tA10\n"}, 20);
  EXPECT_TRUE(detection.gpus.empty());
  EXPECT_EQ(detection.status, DriverStatus::Crash);
}

TEST(Drivers, MapsDriverVersionToCudaVersion) {
  const std::vector<std::pair<std::string_view, std::optional<CudaVersion>>> drivers = {
      {"535.129.03", CudaVersion{12, 2}}, {"12.2", CudaVersion{12, 2}},
      {"551.61", CudaVersion{12, 4}},     {"R580", CudaVersion{13, 0}},
      {"470.256.02", CudaVersion{11, 4}}, {"540.4.0", CudaVersion{12, 6}},
      {"540.2.0", CudaVersion{12, 2}},    {"700.10", std::nullopt}};
  for (const auto& [text, cuda] : drivers) {
    EXPECT_EQ(parse_driver(text).cuda, cuda) << text;
    EXPECT_FALSE(parse_driver(text).text.empty()) << text;
  }
  EXPECT_THAT(capture_error([] { apply_test_setting("DRIVER", "latest"); }), HasSubstr("AUTO_ARCH_DRIVER: \"latest\""));
  EXPECT_TRUE(driver_supports_ptx(CudaVersion{12, 5}, get_ptx_version({12, 6})));
  EXPECT_FALSE(driver_supports_ptx(CudaVersion{13, 4}, get_ptx_version({13, 5})));
}

TEST(Pci, IdentifiesGpusAndSkipsOtherFunctions) {
  const std::filesystem::path devices_directory = std::filesystem::path(testing::TempDir()) / "cuda-arch-pci-test";
  const auto create_device = [&devices_directory](const char* slot, const char* vendor, const char* device_class,
                                                  const char* id) {
    std::filesystem::create_directories(devices_directory / slot);
    std::ofstream(devices_directory / slot / "vendor") << vendor << "\n";
    std::ofstream(devices_directory / slot / "class") << device_class << "\n";
    std::ofstream(devices_directory / slot / "device") << id << "\n";
  };
  create_device("0000:01:00.0", "0x10de", "0x030000", "0x1b06");
  create_device("0000:01:00.1", "0x10de", "0x040300", "0x10ef");
  create_device("0000:00:02.0", "0x8086", "0x030000", "0x1b06");
  const std::vector<PciGpu> gpus = detect_pci_gpus(devices_directory);
  std::filesystem::remove_all(devices_directory);
  ASSERT_EQ(gpus.size(), 1U);
  EXPECT_EQ(gpus[0].name, "GeForce GTX 1080 Ti");
  EXPECT_EQ(gpus[0].cc, (ComputeCapability{6, 1}));
}

}  // namespace
}  // namespace cuda_arch
