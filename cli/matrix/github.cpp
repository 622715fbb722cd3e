#include "cli/matrix/jobs.h"
#include "cli/util/json.h"
#include "cli/util/text_format.h"

namespace cuda_arch {

std::string format_github_matrix(const std::vector<Job>& jobs) {
  check_service_limit(jobs.size(), 256, "jobs", "GitHub");
  Json include = Json::array();
  for (const Job& job : jobs) {
    include.push_back({{"runner", job.labels.size() == 1 ? Json(job.labels[0]) : Json(job.labels)},
                       {"gpu", job.gpu_names},
                       {"cc", job.capabilities},
                       {"architectures", job.architectures}});
    std::string options;
    for (const auto& [name, value] : job.settings)
      append_list_item(options, " ", quote_shell_argument(std::format("-D{}={}", name, value)));
    if (!options.empty()) include.back()["options"] = options;
  }
  // A value in $GITHUB_OUTPUT must be on one line.
  std::string text = dump_json({{"include", include}}, -1);
  check_service_limit(text.size(), 1000000, "bytes", "GitHub");
  return text;
}

}  // namespace cuda_arch
