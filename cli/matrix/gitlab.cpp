#include "cli/matrix/jobs.h"
#include "cli/util/json.h"
#include "probe/base/error.h"

namespace cuda_arch {

// The output is JSON, which GitLab parses as YAML. JSON quotes every name, so none is converted to a number or a
// boolean.
std::string format_gitlab_pipeline(const std::vector<Job>& jobs, const std::string& job_template) {
  check_service_limit(jobs.size(), 200, "jobs", "a GitLab matrix");
  // Without this rule, the child pipeline of a merge request has no jobs.
  Json pipeline = {{"workflow", {{"rules", Json::array({{{"when", "always"}}})}}}};
  for (const Job& job : jobs) {
    check_service_limit(job.labels.size(), 49, "labels on one runner", "GitLab");
    for (const std::string& label : job.labels) {
      if (!label.contains('$')) continue;
      throw_error(
          ExitCode::BadInput,
          std::format("GitLab would read the runner label \"{}\" as a variable.\n  Use a label with no $.", label));
    }
    Json& entry = pipeline["gpu " + job.id];
    entry = {{"tags", job.labels},
             {"variables",
              {{"GPU_NAME", {{"value", job.gpu_names}, {"expand", false}}},
               {"GPU_CC", job.capabilities},
               {"GPU_ARCHITECTURES", job.architectures}}}};
    // The module reads these settings from the environment, so they also apply to the script of a job template.
    for (const auto& [name, value] : job.settings) entry["variables"][name] = value;
    if (job.driver.cuda) entry["variables"]["AUTO_ARCH_DRIVER"] = job.driver.text;
    if (job_template.empty()) {
      entry["script"] = {"cmake -S . -B build -DAUTO_ARCH=ON -DAUTO_ARCH_STRICT=ON -DAUTO_ARCH_GPUS=\"$GPU_CC\"",
                         "cmake --build build --parallel",
                         "ctest --test-dir build --output-on-failure --no-tests=error"};
    } else {
      entry["extends"] = job_template;
    }
  }
  std::string text = dump_json(pipeline);
  check_service_limit(text.size(), 5000000, "bytes", "GitLab");
  return text;
}

}  // namespace cuda_arch
