#include "probe/gpu_list/fleet_file.h"

#include <random>

#include "cli/fleet/fleet_csv.h"
#include "tests/unit/support.h"

namespace cuda_arch {
namespace {

// Returns CAPABILITY@DRIVER for each GPU of a fleet file, where DRIVER is the CUDA version.
std::string summarize_fleet(std::string_view text) {
  std::string rows;
  for (const Gpu& gpu : parse_fleet(text, "gpus.csv", make_test_toolkit("13.0")))
    append_list_item(rows, " ",
                     std::format("{}@{}", gpu.cc, gpu.driver.cuda ? format_version(*gpu.driver.cuda) : "unknown"));
  return rows;
}

TEST(FleetFile, ParsesCsvDialectsAndHeaderVariants) {
  for (const std::string_view text : {
           "name, compute_cap, driver_version\nTesla T4, 7.5, 535.129.03\nNVIDIA H100 PCIe, 9.0, 580.65.06\n",
           "\xEF\xBB\xBFname,compute_cap,driver_version\r\nT4,7.5,535.129.03\r\n\r\n,,\r\nH100,9.0,580.65.06",
           "name,compute_cap,driver_version\rT4,7.5,12.2\rH100,9,13\r",
           "sep=;\nNAME;Compute Cap;DRIVER_VERSION\nt4;7,5;12,2\nh100;9;580.65.06\n",
           "```csv\nname,compute_cap,driver_version\nT4,#N/A,535.129.03\n#N/A,9.0,580.65.06\n```\n",
           "driver_version\tname\n535.129.03\tT4\n580.65.06\tH100\n",
           "\"name\",\"compute_cap\",\"driver_version\"\n\"T4\",\"[N/A]\",\"535.129.03\"\n\"[N/"
           "A]\",\"9.0\",\"580.65.06\"\n",
           "Our GPUs, March 2026\n\nname,compute_cap,driver_version\nT4,7.5,535.129.03 # rack 2\n# "
           "H200,9.0\nH100,9.0,580.65.06\n",
           "Tesla T4, 7.5, 535.129.03\nNVIDIA H100, 9.0, 13.0\n",
           "0, node1, Tesla T4, 15360 MiB, 535.129.03, 300.00\n580.65.06, 9.0\n",
           "name, driver_version\nT4, 550.54.14\nname, driver_version\nT4, 535.129.03\ncompute_cap, "
           "driver_version\n9.0, 580.65.06\n",
           "index, name, memory.total [MiB], driver_version\n0, T4, 15360 MiB, 535.129.03\nH100, 9.0, 580.65.06\n",
       }) {
    EXPECT_EQ(summarize_fleet(text), "7.5@12.2 9.0@13.0") << text;
  }
  EXPECT_EQ(summarize_fleet("12.0\n"), "12.0@unknown");
  EXPECT_EQ(summarize_fleet("name,compute_cap\nsep=a name,7.5\n"), "7.5@unknown");
  EXPECT_EQ(summarize_fleet("name,compute_cap\nNVIDIA Z900,14.0\n"), "14.0@unknown");
}

TEST(FleetFile, RejectsRowThatIdentifiesNoGpu) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"name,compute_cap\nT4,7.5\nFailed to initialize NVML: Driver/library version mismatch\n", "gpus.csv:3"},
      {"No devices were found\nname,compute_cap\nT4,7.5\n", "gpus.csv:1"},
      {"Field \"compute_cap\" is not a valid field to query.\nname\nT4\n", "gpus.csv:1"},
      {"RTX 6000\nname\nT4\n", "gpus.csv:1: \"RTX 6000\" is ambiguous"},
      {"T4\r\ngpu:8\r\n", "gpus.csv:2"},
      {"T4\ngpu\n", "gpus.csv:2"},
      {"something\nT4\n", "gpus.csv:1"},
      {"name,runner\nT4,a\nRTX 9999,gpu\n", "gpus.csv:3"},
      {"name\nNVIDIA GeForce ...\n", "gpus.csv:2"},
      {"name,compute_cap\n[N/A],[N/A]\n", "gpus.csv:2"},
      {"name,compute_cap\nA100,8.6\n", "gpus.csv:2: \"A100\" contradicts"},
      {"H100, 12.0\n", "driver_version header"},
      {"name,compute_cap\nT4,7.5\nH100,9.0\nTotal,16.5\n", "gpus.csv:4"},
      {"name,compute_cap\nT4,7.5\n#REF!,#REF!\n", "gpus.csv:3"},
      {"name,driver_version\nT4,new\n", "not a driver version"},
      {"name,compute_cap\n", "lists no GPU"}};
  for (const auto& [text, expected_message] : cases) {
    EXPECT_THAT(capture_error([&] { summarize_fleet(text); }), AllOf(HasSubstr("exit 2"), HasSubstr(expected_message)))
        << text;
  }
}

TEST(FleetFile, RoundTripsArbitraryNameAndRunner) {
  std::mt19937 random(7);
  const std::string_view alphabet = "xZ9 ,;|\"'#=+-@$[]{}\\";
  const auto generate_text = [&] {
    std::string text;
    for (size_t size = 1 + random() % 8; size > 0; --size) text += alphabet[random() % alphabet.size()];
    return std::format("{}zz", trim_whitespace(text));
  };
  for (int iteration = 0; iteration < 2000; ++iteration) {
    const Gpus gpus = {{generate_text(), {8, 6}, GpuOrigin::Named, parse_driver("550.54.14"), {}, generate_text()}};
    const std::string file = format_fleet(gpus);
    const Gpus parsed = parse_fleet(file, "gpus.csv", make_test_toolkit("13.0"));
    ASSERT_EQ(parsed.at(0).name + "/" + parsed.at(0).runner, gpus[0].name + "/" + gpus[0].runner) << file;
  }
}

}  // namespace
}  // namespace cuda_arch
