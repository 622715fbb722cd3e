// hardware_test TEST SOURCE WORK NVCC CMAKE CTEST: compares the product's predictions with a real GPU and driver.

#include <filesystem>
#include <fstream>

#include "probe/base/error.h"
#include "probe/detect/compiler.h"
#include "probe/detect/gpu_detection.h"
#include "probe/plan/plan_format.h"
#include "probe/plan/user_list.h"
#include "verify/compatibility/checker.h"

namespace cuda_arch {
namespace {

struct TestContext {
  std::string source_directory, work_directory, nvcc, cmake, ctest;
  Gpu gpu{};
  Toolkit toolkit{};
};

// Returns the command's output.
std::string run_checked(std::initializer_list<const char*> command, bool must_succeed = true) {
  const ProcessResult result = run_program(command, 600);
  if (result.termination != ProcessResult::Exited || (result.code == 0) != must_succeed) {
    throw_error(ExitCode::Incompatible,
                {*command.begin(), must_succeed ? " failed:\n" : " should have failed:\n", result.output});
  }
  return result.output;
}

struct BuildTargets {
  ArchSet main;
  ArchSet part;
  ArchSet link{};  ///< If it is not empty, the build is separable.
};

std::vector<BuildTargets> list_builds(const TestContext& context) {
  const ComputeCapability native = get_toolkit_capability(context.toolkit, context.gpu.cc);
  const ArchSet compatible = {{native}};
  std::vector<BuildTargets> builds;
  for (const ArchTarget target : context.toolkit.targets) {
    const ArchTarget ptx{target.cc, target.suffix, ImageKind::Ptx};
    builds.push_back({compatible, {target}});
    builds.push_back({compatible, {ptx}});
    if (target.suffix != 0 || target.cc == native || is_jetson(target.cc)) continue;
    builds.push_back({compatible, {target, ptx}});
    builds.push_back({compatible, {target}, compatible});        // The device link may omit one object,
    builds.push_back({compatible, {ptx}, compatible});           // or compile its PTX.
    builds.push_back({{target, ptx}, {target, ptx}, {target}});  // The driver may have to link again,
    builds.push_back({{target, ptx}, {target}, {target}});       // and find one object without PTX.
  }
  return builds;
}

std::string build_program(const TestContext& context, const BuildTargets& build) {
  const auto run_nvcc = [&context](const ArchSet& targets, StrCatArgs arguments) {
    const std::string options = context.work_directory + "/options";
    std::ofstream(options) << format_gencode_flags(targets, " ") << " " << str_cat(arguments) << "\n";
    run_checked({context.nvcc.c_str(), "--options-file", options.c_str()});
  };
  const auto compile_object = [&](const char* name, const ArchSet& targets) {
    const char* mode = build.link.empty() ? "-c" : "-dc";
    const std::string path =
        str_cat({context.work_directory, "/", name, mode, "-", format_cmake_targets(targets, "-"), ".o"});
    if (!std::filesystem::exists(path))
      run_nvcc(targets, {mode, " \"", context.source_directory, "/tests/gpu/", name, ".cu\" -o \"", path, "\""});
    return str_cat({"\"", path, "\" "});
  };
  std::string program = context.work_directory + "/program";
  run_nvcc(build.link,
           {compile_object("main", build.main), compile_object("part", build.part), "-o \"", program, "\""});
  return program;
}

// The program launches every kernel, so it is checked under `Policy::Strict`.
int compare_verdicts(const TestContext& context) {
  int difference_count = 0;
  for (const BuildTargets& build : list_builds(context)) {
    const std::string program = build_program(context, build);
    const Binary binary = read_binary_file(program);
    const CompatibilityResult result = CompatibilityChecker(binary, nullptr).check(context.gpu, Policy::Strict);
    const int actual = parse_int(trim_whitespace(run_checked({program.c_str()})));
    const int expected = get_error_code(result.error);
    // A kernel that a device link omitted is not found at all (98 or 500).
    const bool is_omitted = !build.link.empty() && expected == 209 && (actual == 98 || actual == 500);
    const bool agrees = actual == expected || is_omitted || result.verdict == Verdict::Uncertain;
    difference_count += agrees ? 0 : 1;
    std::printf("%s %s | %s, link %s: predicted %s %d, driver %d\n", agrees ? "agree " : "DIFFER",
                format_cmake_targets(build.main).c_str(), format_cmake_targets(build.part).c_str(),
                format_cmake_targets(build.link).c_str(), format_verdict(result.verdict), expected, actual);
  }
  return difference_count == 0 ? 0 : 1;
}

// Returns the build directory.
std::string build_example(const TestContext& context, const std::string& name, const std::string& option) {
  std::string directory = str_cat({context.work_directory, "/", name});
  run_checked({context.cmake.c_str(), "-GNinja", "-S", str_cat({context.source_directory, "/examples/", name}).c_str(),
               "-B", directory.c_str(), ("-DCMAKE_CUDA_COMPILER=" + context.nvcc).c_str(), option.c_str()});
  run_checked({context.cmake.c_str(), "--build", directory.c_str()});
  return directory;
}

int expect_209_from_wrong_build(const TestContext& context) {
  const char* wrong_target = context.gpu.cc.major_version == 8 ? "75-real" : "80-real";
  const std::string directory =
      build_example(context, "minimal", str_cat({"-DCMAKE_CUDA_ARCHITECTURES=", wrong_target}));
  const std::string report =
      run_checked({context.ctest.c_str(), "--test-dir", directory.c_str(), "-V", "-R", "launch$"}, false);
  std::puts(report.c_str());
  return contains(report, "CUDA error 209") ? 0 : 1;
}

int run_examples(const TestContext& context) {
  for (const auto& [name, program] : {std::pair{"minimal", "saxpy"}, std::pair{"hopper-kernel", "app"}}) {
    const std::string directory = build_example(context, name, "-DAUTO_ARCH_STRICT=ON");
    std::puts(run_checked({context.ctest.c_str(), "--test-dir", directory.c_str(), "--output-on-failure"}).c_str());
    std::puts(run_checked({str_cat({directory, "/", program}).c_str()}).c_str());
  }
  return 0;
}

int run_hardware_test(int argc, char** argv) {
  if (argc != 7) throw_error(ExitCode::BadInput, "This program is run by CTest: cmake --workflow --preset gpu");
  const Detection detection = detect_gpus(DetectionScope::Visible, Settings().timeout_seconds);
  if (detection.gpus.empty()) {
    std::printf("Skipped: %s\n", detection.problem.c_str());
    return 77;
  }
  const TestContext context{argv[2], argv[3], argv[4], argv[5], argv[6], detection.gpus[0], query_nvcc(argv[4])};
  std::printf("%s, %s, CUDA %s\n", describe_gpu(context.gpu).c_str(), describe_driver(context.gpu.driver).c_str(),
              format_toolkit_version(context.toolkit).c_str());
  std::filesystem::remove_all(context.work_directory);
  std::filesystem::create_directories(context.work_directory);
  const std::string_view test = argv[1];
  if (test == "verdicts") return compare_verdicts(context);
  return test == "wrong_gpu" ? expect_209_from_wrong_build(context) : run_examples(context);
}

}  // namespace
}  // namespace cuda_arch

int main(int argc, char** argv) {
  cuda_arch::handle_driver_query(argc, argv);
  return cuda_arch::run_main(cuda_arch::run_hardware_test, argc, argv);
}
