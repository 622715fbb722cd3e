#include "cli/matrix/jobs.h"
#include "cli/util/json.h"

namespace cuda_arch {

std::string format_cmake_presets(const std::vector<Job>& jobs) {
  Json configure = Json::array();
  Json build = Json::array();
  Json test = Json::array();
  for (const Job& job : jobs) {
    Json variables = {{"AUTO_ARCH_GPUS", job.capabilities}};
    if (job.driver.cuda) variables["AUTO_ARCH_DRIVER"] = job.driver.text;
    for (const auto& [name, value] : job.settings) variables[name] = value;
    configure.push_back({{"name", job.id},
                         {"displayName", job.gpu_names},
                         {"binaryDir", "${sourceDir}/build/" + job.id},
                         {"cacheVariables", variables}});
    build.push_back({{"name", job.id}, {"configurePreset", job.id}});
    test.push_back({{"name", job.id}, {"configurePreset", job.id}, {"output", {{"outputOnFailure", true}}}});
  }
  return dump_json({{"version", 3}, {"configurePresets", configure}, {"buildPresets", build}, {"testPresets", test}});
}

}  // namespace cuda_arch
