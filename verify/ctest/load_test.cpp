// cuda_arch.load.<target>: the driver loads each of the target's fatbins that is intended for a GPU of this machine.

#include "verify/compatibility/checker.h"
#include "verify/ctest/test_machine.h"
#include "verify/link/link_inputs.h"

namespace cuda_arch {
namespace {

// Returns the driver's error code. A relocatable fatbin cannot be loaded alone, but the driver's linker selects its
// image by the same rule.
int load_fatbin(void* library, const Fatbin& fatbin, std::string bytes) {
  constexpr int kFatBinaryInput = 2;
  void* const null_pointer = nullptr;
  void* handle = nullptr;
  if (fatbin.role != FatbinRole::Relocatable) {
    const int error = call_driver(library, "cuModuleLoadData", &handle, static_cast<const void*>(bytes.c_str()));
    if (error == 0) call_driver(library, "cuModuleUnload", handle);
    return error;
  }
  int error = call_driver(library, "cuLinkCreate_v2", 0U, null_pointer, null_pointer, &handle);
  if (error != 0) return error;
  error = call_driver(library, "cuLinkAddData_v2", handle, kFatBinaryInput, static_cast<void*>(bytes.data()),
                      bytes.size(), "fatbin", 0U, null_pointer, null_pointer);
  call_driver(library, "cuLinkDestroy", handle);
  return error;
}

int open_device(void* library, int ordinal) {
  int device = 0;
  void* context = nullptr;
  int error = call_driver(library, "cuInit", 0);
  if (error == 0) error = call_driver(library, "cuDeviceGet", &device, ordinal);
  if (error == 0) error = call_driver(library, "cuDevicePrimaryCtxRetain", &context, device);
  return error != 0 ? error : call_driver(library, "cuCtxSetCurrent", context);
}

// Whether the target would make the driver load `fatbin` on `gpu`.
bool should_load_fatbin(const Fatbin& fatbin, const Gpu& gpu, const CompatibilityChecker& checker, LinkInputs& inputs) {
  const FatbinStatus status = checker.get_fatbin_status(fatbin, gpu);
  if (status == FatbinStatus::Unverifiable || fatbin.role == FatbinRole::Embedded) return false;
  if (fatbin.role == FatbinRole::Relocatable && status == FatbinStatus::Cubin && checker.find_linked_cubin(gpu))
    return false;
  // The image test checks a library's incompatible code.
  return !is_load_failure(status) || inputs.find_origin(checker.binary(), fatbin) == nullptr;
}

}  // namespace

TestResult test_load(const BuiltTarget& built) {
  const Detection detection = detect_visible_gpus(built);
  if (detection.gpus.empty()) return report_no_gpu(built, detection.problem);
  const Plan& plan = built.plan;
  const bool has_machine_mismatch =
      !plan.images.empty() && !explain_machine_mismatch(built, detection.gpus, plan.images).empty();
  // Lazy loading would defer the selection of an image until a kernel is launched.
  set_environment("CUDA_MODULE_LOADING", "EAGER");
  TestResult result = check_unreadable_gpu(built, detection) ? kSkipped : kFailed;
  for (const Gpu& gpu : detection.gpus) {
    const ArchSet& images = built.target_plan.images;
    const bool may_skip_gpu = can_run_images(plan.images, gpu, plan.toolkit) || !has_machine_mismatch;
    if (!images.empty() && !can_run_images(images, gpu, plan.toolkit) && may_skip_gpu) continue;
    const ProcessResult child =
        run_program({get_executable_path().c_str(), "load-on", built.tree.top().c_str(), built.tree.file_list().c_str(),
                     str_cat({built.target.name}).c_str(), str_cat({gpu.ordinal}).c_str(),
                     str_cat({to_arch_number(gpu.cc)}).c_str(), gpu.driver.text.c_str()},
                    kDeviceTimeoutSeconds);
    if (!report_device_result(gpu, child)) {
      print_line({"  ", can_run_images(images, gpu, plan.toolkit)
                            ? str_cat({"See cuda_arch.images.", built.target.name, "."})
                            : format_rebuild_fix(plan, gpu)});
      result = kFailed;
    } else if (child.code == kPassed && result == kSkipped) {
      result = kPassed;
    }
  }
  return result == kSkipped
             ? skip_test({built.target.name, " contains no code that is intended for a GPU of this machine."})
             : result;
}

TestResult load_on_device(const BuiltTarget& built, const Gpu& gpu) {
  std::string library_path;
  void* library = load_driver_library(library_path);
  const int open_error = library != nullptr ? open_device(library, gpu.ordinal) : -1;
  if (open_error != 0) {
    print_line({"the driver cannot open this GPU (error ", open_error, ")"});
    return kFailed;
  }
  constexpr int kMaxReportedCount = 10;
  LinkInputs inputs(built);
  int loaded_count = 0;
  int rejected_count = 0;
  for (const std::string& path : built.files) {
    const Binary binary = read_binary_file(path);
    const CompatibilityChecker checker(binary, nullptr);
    std::vector<const Fatbin*> fatbins = checker.fatbins();
    for (const Fatbin& fatbin : binary.fatbins) {
      if (fatbin.role == FatbinRole::Linked && find_best_target(get_fatbin_targets(fatbin), gpu.cc))
        fatbins.push_back(&fatbin);
    }
    for (const Fatbin* fatbin : fatbins) {
      if (!should_load_fatbin(*fatbin, gpu, checker, inputs)) continue;
      const int error = load_fatbin(
          library, *fatbin, binary.sections[fatbin->section_index].bytes.read_bytes(fatbin->offset, fatbin->size));
      ++(error == 0 ? loaded_count : rejected_count);
      if (error != 0 && rejected_count <= kMaxReportedCount) {
        print_line({"the driver rejected ", checker.describe(*fatbin), " with error ", error, "; it contains ",
                    format_cmake_targets(get_fatbin_targets(*fatbin))});
      }
    }
  }
  print_line({"the driver loaded ", loaded_count, " of ", loaded_count + rejected_count, " fatbin(s)"});
  return rejected_count != 0 ? kFailed : loaded_count != 0 ? kPassed : kSkipped;
}

}  // namespace cuda_arch
