// In any mix of input formats, each line that could name a GPU is either parsed or reported as an error.

#include <format>
#include <map>
#include <random>
#include <set>

#include "cli/fleet/fleet_builder.h"
#include "tests/unit/support.h"

namespace cuda_arch {
namespace {

struct FleetTextCase {
  const char* name;
  const char* text;
  const char* expected;  ///< Each compute capability with its driver, or a substring of the error message.
};
// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest determines the name.
void PrintTo(const FleetTextCase& sample, std::ostream* stream) { *stream << sample.name; }

Gpus parse_fleet_text(std::string_view text) {
  FleetBuilder fleet({});
  fleet.parse_input(text, "in");
  return fleet.get_merged_gpus();
}

constexpr FleetTextCase kValidFleetTexts[] = {
    {"Csv", "name, compute_cap, driver_version\nTesla T4, 7.5, 535.129.03\n", "7.5@535.129.03"},
    {"CsvWithNoHeader", "NVIDIA L40S, 8.9, 550.54.14\n", "8.9@550.54.14"},
    {"RunnerLabelWithGresSyntax", "name,runner\nTesla P100,self-hosted gpu:big\nH100,gpu:h100\n", "6.0 9.0"},
    {"NonstandardDriverHeadings", "GPU name;NVIDIA driver\nA30;550.54.14\nname,Driver Ver.\nL4,12.4\n",
     "8.0@550.54.14 8.9@12.4"},
    {"List", "GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-1)\n  MIG 1g.5gb Device 0: (UUID: MIG-2)\n", "8.0"},
    {"ListWithColorAndNoBreakSpaces",
     "\033[32mGPU\xC2\xA0"
     "0:\xC2\xA0Tesla K80\033[0m (UUID: GPU-1)\n",
     "3.7"},
    {"ListFromPdsh", "n07: GPU 0: Tesla V100-SXM2-16GB (UUID: GPU-1)\n", "7.0"},
    {"BannerWithForwardCompatibility",
     "| NVIDIA-SMI 470.82.01  Driver Version: 470.82.01  CUDA Version: 12.6 |\n|   0  NVIDIA A10   On  | "
     "00000000:01:00.0 Off | 0 |\n|  0  N/A  N/A  12  C  train_h100.py  1MiB |\n",
     "8.6@12.6"},
    {"Query",
     "Driver Version   : 550.54.14\nGPU 00000000:01:00.0\n    Product Name   : NVIDIA H200\n    Performance State : P4 "
     "(of the sixteen)\n",
     "9.0@550.54.14"},
    {"DeviceQuery",
     "Device 0: \"NVIDIA GeForce RTX 4090\"\n  CUDA Driver Version / Runtime Version   12.2 / 12.1\n  CUDA Capability "
     "Major/Minor version number:  8.9\n",
     "8.9@12.2"},
    {"LlamaCpp",
     "ggml_cuda_init: found 1 CUDA devices:\n  Device 0: NVIDIA GeForce RTX 5090, compute capability 12.0, VMM: yes\n",
     "12.0"},
    {"Lspci",
     "01:00.0 VGA compatible controller: NVIDIA Corporation GA102 [GeForce RTX 3080 Lite Hash Rate] (rev a1)\n01:00.1 "
     "Audio device: NVIDIA Corporation GA102 High Definition Audio Controller (rev a1)\n18:00.0 3D controller: NVIDIA "
     "Corporation Device 2330 (rev a1)\n",
     "8.6 9.0"},
    {"PowerShellTable",
     "Name                      DriverVersion\n----                      -------------\nIntel(R) UHD Graphics 630  "
     "31.0.101.2111\nNVIDIA GeForce GTX 1060   31.0.15.3623\n",
     "6.1@536.23"},
    {"PowerShellList", "Name          : NVIDIA GeForce GTX 980\nDriverVersion : 32.0.15.6094\n", "5.2@560.94"},
    {"Sinfo", "g01 gpu:b200:8(S:0-1) ib\nc01 (null) a100\ng02 gpu:turing:2 ib\ng03 gpu:1g.10gb+me:7 a100\n",
     "7.5 8.0 10.0"},
    {"SlurmConf",
     "NodeName=g1\tCPUs=8\tGres=gpu:p40:2\n#NodeName=g2 Gres=gpu:k80:2\nNodeName=c1 CPUs=8 # Gres=gpu:t4:1\n", "6.1"},
    {"KubernetesJson",
     R"({"items": [{"metadata": {"name": "a", "labels": {"cloud.google.com/gke-accelerator": "nvidia-l4"}}},
{"metadata": {"name": "cpu", "labels": {"node.kubernetes.io/instance-type": "Standard_A2_v2"}}}]}
)",
     "8.9"},
    {"KubectlDescribe",
     "Name:   n1\nRoles:  <none>\nLabels: kubernetes.io/os=linux\n        "
     "nvidia.com/gpu.product=NVIDIA-A40\nCapacity:\n  nvidia.com/gpu:  2\nEvents: <none>\n",
     "8.6"},
    {"ProseWithDuplicateGpu", "It fails on my RTX 2080 Ti.\nGPU 0: NVIDIA GeForce RTX 2080 Ti (UUID: GPU-1)\n", "7.5"},
};

class ValidFleetText : public testing::TestWithParam<FleetTextCase> {};
INSTANTIATE_TEST_SUITE_P(Each, ValidFleetText, testing::ValuesIn(kValidFleetTexts));

TEST_P(ValidFleetText, ReturnsExpectedGpus) {
  std::string actual;
  for (const Gpu& gpu : parse_fleet_text(GetParam().text))
    append_list_item(
        actual, " ",
        std::format("{}{}{}", format_version(gpu.cc), gpu.driver.text.empty() ? "" : "@", gpu.driver.text));
  EXPECT_EQ(actual, GetParam().expected);
}

constexpr FleetTextCase kInvalidFleetTexts[] = {
    {"SshAmongLists", "GPU 0: Tesla T4 (UUID: x)\nssh: connect to host n2 port 22: No route to host\n",
     "in:2: ssh failed"},
    {"TruncatedGres", "g1 gpu:a100:4(S:0-1),gp\n", "in:1: the GRES"},
    {"UnknownAndKnownGresTypes", "g1 gpu:tesla:2,gpu:a100:1 a100\n", "in:1: node g1"},
    {"Nvml", "Failed to initialize NVML: Driver/library version mismatch\n", "nvidia-smi failed"},
    {"NotCollected", "GPU models and configuration: Could not collect\n", "could not query nvidia-smi"},
    {"OldNvidiaSmi", "Field \"compute_cap\" is not a valid field to query.\n", "--query-gpu=name,driver_version"},
    {"ProseWithAnotherGpu", "GPU 0: Tesla T4 (UUID: x)\nWe also have two H100 machines.\n", "in:2:"},
    {"MistypedRow", "GPU 0: Tesla T4 (UUID: x)\nRTX 3089\n", "in:2:"},
    {"UnknownText", "Dear all, see: the attachment\n", "cuda-arch fleet reads CSV"},
    {"Fermi", "GTX 580\n", "too old"},
};

class InvalidFleetText : public testing::TestWithParam<FleetTextCase> {};
INSTANTIATE_TEST_SUITE_P(Each, InvalidFleetText, testing::ValuesIn(kInvalidFleetTexts));

TEST_P(InvalidFleetText, ReportsCauseWithoutNameSuggestion) {
  EXPECT_THAT(capture_error([] { parse_fleet_text(GetParam().text); }),
              AllOf(HasSubstr("exit 2"), HasSubstr(GetParam().expected), Not(HasSubstr("Did you mean"))));
}

TEST(FleetText, ConcatenatedInputsReturnUnionOfGpus) {
  std::mt19937 random(16);
  for (int iteration = 0; iteration < 1000; ++iteration) {
    std::string text;
    std::set<ComputeCapability> expected;
    for (size_t count = 2 + random() % 4; count > 0; --count) {
      const FleetTextCase& sample = kValidFleetTexts[random() % std::size(kValidFleetTexts)];
      text += sample.text;
      for (const Gpu& gpu : parse_fleet_text(sample.text)) expected.insert(gpu.cc);
    }
    std::set<ComputeCapability> actual;
    const std::string error = capture_error([&] {
      for (const Gpu& gpu : parse_fleet_text(text)) actual.insert(gpu.cc);
    });
    ASSERT_EQ(actual, expected) << text << error;
  }
}

TEST(FleetText, ParsesNonstandardProductNames) {
  const std::map<std::string, ComputeCapability> names{
      {"GRID A100D-40C", {8, 0}},     {"NVIDIA H100XM-80C", {9, 0}}, {"Jetson Orin Nano Super", {8, 7}},
      {"RTX 5060 Ti 16 GB", {12, 0}}, {"2 x 3090", {8, 6}},          {"8xH100", {9, 0}},
      {"RTX 4090 x2", {8, 9}},        {"SM 12.0", {12, 0}},          {"compute capability 8.6", {8, 6}},
      {"A100 MIG 1g.10gb+me", {8, 0}}};
  for (const auto& [name, cc] : names) {
    EXPECT_EQ(parse_test_gpus(name).at(0).cc, cc) << name;
    EXPECT_EQ(parse_fleet_text(name).at(0).cc, cc) << name;
  }
}

}  // namespace
}  // namespace cuda_arch
