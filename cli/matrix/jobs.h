// Creates a CI job for each runner of a fleet file.
#pragma once

#include "probe/plan/plan.h"

namespace cuda_arch {

struct Job {
  std::vector<std::string> labels;
  Gpus gpus;                    ///< Several models if `labels` select a mixed pool of runners.
  std::string id{};             ///< Unique, and valid as the name of a job, a preset or a directory.
  std::string gpu_names{};      ///< "Tesla T4 + NVIDIA L4".
  std::string capabilities{};   ///< "7.5,8.9".
  std::string architectures{};  ///< "75-real;89-real".
  Driver driver{};              ///< The oldest driver among `gpus`.
  /// The names and values of the settings that the job's build needs to reproduce the plan.
  std::vector<std::pair<std::string, std::string>> settings{};
};

/// Returns a job for each distinct set of runner labels, with empty `architectures`. Throws if a GPU has no runner.
std::vector<Job> make_jobs(const Settings& settings, const Gpus& gpus);

/// Throws if `count` exceeds the `limit` of a CI `service`. `unit` is a plural noun, such as "jobs".
void check_service_limit(size_t count, size_t limit, std::string_view unit, std::string_view service);

std::string format_github_matrix(const std::vector<Job>& jobs);
/// `job_template` provides the script of each job. If it is empty, each job has a default script.
std::string format_gitlab_pipeline(const std::vector<Job>& jobs, const std::string& job_template);
std::string format_cmake_presets(const std::vector<Job>& jobs);

}  // namespace cuda_arch
