// The JSON mappings of the session files. Each lists every member of its type, so that a value round-trips.
#pragma once

#include "cli/build/session.h"
#include "cli/util/json.h"
#include "probe/plan/stored_plan.h"

template <>
struct nlohmann::adl_serializer<cuda_arch::FileTime> {
  static void to_json(json& value, cuda_arch::FileTime time) { value = time.time_since_epoch().count(); }
  static void from_json(const json& value, cuda_arch::FileTime& time) {
    time = cuda_arch::FileTime(cuda_arch::FileTime::duration(value.get<int64_t>()));
  }
};

/// A row of probe/data/nvidia.inc is stored as a file name that matches it, and a null pointer as an empty name.
template <>
struct nlohmann::adl_serializer<const cuda_arch::NvidiaFile*> {
  static void to_json(json& value, const cuda_arch::NvidiaFile* file) {
    value = file != nullptr ? std::format("lib{}.so", file->name) : "";
  }
  static void from_json(const json& value, const cuda_arch::NvidiaFile*& file) {
    file = cuda_arch::find_nvidia_file(value.get<std::string>());
  }
};

namespace cuda_arch {

// `serialize_plan` truncates a long GPU list, so the two settings that are GPU lists are also stored in full.
inline void to_json(nlohmann::json& value, const Plan& plan) {
  value = {{"plan", serialize_plan(plan)}, {"gpus", plan.settings.gpus}, {"if_no_gpu", plan.settings.if_no_gpu}};
}
inline void from_json(const nlohmann::json& value, Plan& plan) {
  plan = deserialize_plan(value.at("plan").get<std::string>());
  plan.settings.caller = Caller::Command;
  value.at("gpus").get_to(plan.settings.gpus);
  value.at("if_no_gpu").get_to(plan.settings.if_no_gpu);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Driver, cuda, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImageRequest, suffix, cubin, ptx)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, name, cc, origin, driver, requested, runner, ordinal, optional, image)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BuildRequest, requested, working_directory, add_project_targets, start_time,
                                   detected_gpus, fleet_files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallRecord, action, source, targets, nvcc)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UnwrappedCall, compiler, source, images, outputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Host, processor, windows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompatibilityResult, verdict, error, required_driver, fatbins, missing, exemption,
                                   with_new_driver, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BuildOutput, images, host, standalone, program, has_primary_set, nvidia, kernels,
                                   results, path, cause, cause_path, is_dependency, is_linked, wheel_member,
                                   input_names)

}  // namespace cuda_arch
