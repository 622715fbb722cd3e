#include "cli/matrix/jobs.h"

#include <format>
#include <map>
#include <set>

#include "probe/base/error.h"

namespace cuda_arch {
namespace {

std::vector<Job> group_jobs_by_runner(const Settings& settings, const Gpus& gpus) {
  std::vector<Job> jobs;
  std::map<std::set<std::string>, size_t> job_indices;
  for (const Gpu& gpu : gpus) {
    std::vector<std::string> labels;
    for (std::string_view rest = gpu.runner; !rest.empty(); rest = trim_whitespace(rest))
      labels.emplace_back(consume_token(rest, " "));
    if (labels.empty()) {
      throw_error(ExitCode::BadInput,
                  std::format("The row for {} in \"{}\" has no runner.\n"
                              "  Add a runner column to the fleet file, with each runner's labels separated by spaces.",
                              describe_gpu(gpu), sanitize_for_terminal(settings.gpus)));
    }
    const size_t index =
        job_indices.emplace(std::set<std::string>(labels.begin(), labels.end()), jobs.size()).first->second;
    if (index == jobs.size()) jobs.push_back({labels, {}});
    jobs[index].gpus.push_back(gpu);
  }
  return jobs;
}

// `id_counts` holds the number of earlier jobs with each lowercase ID.
void assign_job_id(Job& job, std::map<std::string, int>& id_counts) {
  constexpr size_t kMaxIdLength = 100;
  for (const std::string& label : job.labels) append_list_item(job.id, "-", label);
  job.id.resize(std::min(job.id.size(), kMaxIdLength));
  for (char& c : job.id) c = is_letter(c) || is_digit(c) ? c : '-';
  if (job.id.starts_with('-')) job.id[0] = 'x';
  // The suffix cannot collide with another ID, because underscores in labels were replaced.
  if (const int count = ++id_counts[to_lower(job.id)]; count > 1) job.id += std::format("_{}", count);
}

// Sets `gpu_names`, `capabilities` and `driver`.
void summarize_job_gpus(Job& job) {
  std::optional<ComputeCapability> previous;
  for (const Gpu& gpu : job.gpus) {
    append_list_item(job.gpu_names, " + ", gpu.name.empty() ? format_version(gpu.cc) : gpu.name);
    if (gpu.cc != previous) append_list_item(job.capabilities, ",", format_version(gpu.cc));
    previous = gpu.cc;
    if (gpu.driver.cuda && (!job.driver.cuda || gpu.driver.cuda < job.driver.cuda)) job.driver = gpu.driver;
  }
}

}  // namespace

std::vector<Job> make_jobs(const Settings& settings, const Gpus& gpus) {
  std::vector<Job> jobs = group_jobs_by_runner(settings, gpus);
  std::map<std::string, int> id_counts;
  for (Job& job : jobs) {
    assign_job_id(job, id_counts);
    summarize_job_gpus(job);
    for (const Setting* setting = kSettings; setting->name != nullptr; ++setting) {
      const std::string_view value = strip_quotes(get_setting_text(settings, setting->name));
      if (setting->job_propagation == JobPropagation::Inherited && !value.empty())
        job.settings.emplace_back(setting->name, value);
    }
  }
  return jobs;
}

void check_service_limit(size_t count, size_t limit, std::string_view unit, std::string_view service) {
  if (count <= limit) return;
  throw_error(ExitCode::BadInput, std::format("The matrix has {} {}, and {} allows at most {}.\n"
                                              "  Use the same labels for equivalent runners, or split the fleet file.",
                                              count, unit, service, limit));
}

}  // namespace cuda_arch
