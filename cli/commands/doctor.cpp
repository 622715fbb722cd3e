#include <sys/utsname.h>

#include <algorithm>
#include <map>

#include "cli/commands/gpu_json.h"
#include "cli/commands/shared_flags.h"
#include "cli/distributions/python_environment.h"
#include "cli/fixes/fix.h"
#include "cli/fleet/pci_bus.h"
#include "cli/report/report.h"
#include "cli/scan/scan.h"
#include "cli/util/console.h"
#include "cli/util/text_format.h"
#include "probe/base/error.h"
#include "probe/detect/compiler.h"

namespace cuda_arch {
namespace {

/// The rows that describe the machine. Each has a heading and one or more lines of text.
class MachineTable {
 public:
  /// Appends `text` to the last row if `heading` is empty or equals that row's heading.
  void add_row(std::string_view heading, std::string_view text) {
    if (heading.empty() || (!rows_.empty() && rows_.back().first == heading)) {
      rows_.back().second.append("\n").append(text);
    } else {
      rows_.emplace_back(heading, text);
    }
  }

  std::string format_rows() const {
    constexpr size_t kHeadingWidth = 13;
    std::string table;
    for (const auto& [heading, text] : rows_) {
      std::string row;
      for (std::string_view rest = text; !rest.empty();)
        row += wrap_text(trim_whitespace(consume_line(rest)), kHeadingWidth);
      table += row.replace(0, heading.size() + 1, heading + ":");
    }
    return table;
  }

 private:
  std::vector<std::pair<std::string, std::string>> rows_;
};

void add_driver_row(const Detection& detection, MachineTable& table) {
  const std::string version =
      detection.driver.text.empty() ? "" : std::format("CUDA {} ({})\n", detection.driver.text, detection.library);
  table.add_row("Driver", version + detection.problem);
  if (const std::string visible_devices = get_environment("CUDA_VISIBLE_DEVICES"); !visible_devices.empty())
    table.add_row("", "CUDA_VISIBLE_DEVICES=" + sanitize_for_terminal(visible_devices));
}

// Lists the GPUs that the driver reports or, if it reports none, the GPUs on the PCI bus. Returns the distinct GPUs
// whose compute capability is known.
Gpus add_gpu_rows(const Detection& detection, MachineTable& table) {
  const bool uses_pci_bus = detection.gpus.empty();
  Gpus gpus = detection.gpus;
  std::map<std::string, size_t> unknown_gpu_counts;
  for (const PciGpu& gpu : uses_pci_bus ? detect_pci_gpus() : std::vector<PciGpu>()) {
    if (gpu.cc) {
      gpus.push_back({gpu.name, *gpu.cc});
    } else {
      ++unknown_gpu_counts[gpu.name];
    }
  }
  if (gpus.empty() && unknown_gpu_counts.empty())
    table.add_row("GPUs", "none: the driver reports none, and no NVIDIA card is on the PCI bus");
  const auto add_gpu_row = [&](size_t count, const std::string& description) {
    table.add_row("GPU", std::format("{}{}{}", count > 1 ? std::format("{} x ", count) : "", description,
                                     uses_pci_bus ? ", by its PCI id" : ""));
  };
  for (const auto& [name, count] : unknown_gpu_counts) add_gpu_row(count, name);
  Gpus distinct_gpus = merge_gpus(gpus);
  for (const Gpu& gpu : distinct_gpus) add_gpu_row(std::ranges::count(gpus, gpu.name, &Gpu::name), describe_gpu(gpu));
  return distinct_gpus;
}

// A toolkit that cannot build for `gpus` is not an error, because wheels bundle their CUDA libraries.
void add_toolkit_row(const Settings& settings, const Gpus& gpus, bool verbose, MachineTable& table) {
  const std::string nvcc = find_nvcc();
  if (nvcc.empty()) return table.add_row("Toolkit", "no nvcc found; it is needed only to build from source");
  std::string description;
  try {
    const Toolkit toolkit = query_nvcc(nvcc);
    description = std::format("CUDA {} ({})", format_toolkit_version(toolkit), nvcc);
    if (gpus.empty()) return table.add_row("Toolkit", description);
    const Plan plan = make_plan(gpus, toolkit, settings);
    table.add_row("Toolkit", std::format("{} would build {}\n{}{}", description, format_cmake_targets(plan.images),
                                         plan.warnings, verbose ? plan.notes : ""));
  } catch (const Error& error) {
    const bool is_brief = !verbose && !description.empty();
    table.add_row("Toolkit", description + (is_brief ? " cannot build for these GPUs and drivers; see --verbose"
                                                     : "\n" + error.message));
  }
}

// Returns the JSON member `machine`, followed by a comma.
std::string format_machine_json(const Detection& detection, const Gpus& installed_gpus, const Strings& directories) {
  const Json machine{{"version", CUDA_ARCH_AUTO_VERSION},
                     {"gpus", make_gpu_summaries(installed_gpus)},
                     {"driver", to_json_or_null(detection.driver.text)},
                     {"problem", to_json_or_null(detection.problem)},
                     {"nvcc", to_json_or_null(find_nvcc())},
                     {"folders", directories}};
  return std::format("\"machine\": {},", dump_json(machine));
}

Strings find_default_directories() {
  Strings directories = find_python_directories();
  if (const std::string cache = find_torch_extension_cache(); !cache.empty()) directories.push_back(cache);
  return directories;
}

// Unless `style` is verbose, a report with failures starts with the most important fix.
std::string format_diagnosis(const FileReports& file_reports, const Gpus& gpus, const ReportStyle& style) {
  if (gpus.empty())
    return "Nothing was checked, since there is no GPU. To specify one: cuda-arch doctor --gpus \"RTX 3080\"\n";
  if (count_files(file_reports, FileState::Checked) == 0)
    return format_summary(file_reports) + format_skipped_files(file_reports, style);
  const std::string causes = format_causes(file_reports, gpus, style);
  if (!causes.empty() && !style.verbose) return causes.substr(1) + format_summary(file_reports);
  return (causes.empty() ? "Nothing needs to be done: no file fails.\n\n" : "") +
         format_check_report(file_reports, gpus, style) + format_skipped_files(file_reports, style);
}

class DoctorCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    set_help_text(app, "Diagnose this machine and a Python environment, and suggest fixes",
                  "  cuda-arch doctor\n  cuda-arch doctor .venv --gpus T4");
    app.add_option("PATH", arguments, "Environments to check (default: the active one, and Torch's extension cache)");
    flags_.add_options(app);
    app.add_flag("--json", json_, "Print JSON");
    app.add_flag("-v,--verbose", style_.verbose, "Show every file and every cause");
  }

  int run_command() override {
    const Settings settings = flags_.make_settings();
    const Gpus named_gpus = settings.gpus == "detect" ? Gpus() : select_checked_gpus(settings).gpus;
    const Detection detection = detect_gpus(DetectionScope::Installed, settings.timeout_seconds);
    MachineTable table;
    add_driver_row(detection, table);
    const Gpus installed_gpus = add_gpu_rows(detection, table);
    const Gpus gpus = named_gpus.empty() ? deduplicate_gpus(installed_gpus) : named_gpus;
    // With --gpus, the driver and GPU rows of a machine without a GPU are irrelevant.
    if (!named_gpus.empty() && installed_gpus.empty() && !style_.verbose) table = {};
    add_toolkit_row(settings, gpus, style_.verbose, table);
    const Strings directories = arguments.empty() ? find_default_directories() : arguments;
    for (const std::string& directory : directories) table.add_row("Environment", sanitize_for_terminal(directory));
    if (directories.empty()) table.add_row("Environment", "no Python environment found");
    utsname system{};
    uname(&system);
    table.add_row("cuda-arch", std::format("{} on {} {} {}", CUDA_ARCH_AUTO_VERSION, std::string_view(system.sysname),
                                           std::string_view(system.release), std::string_view(system.machine)));

    FileReports file_reports =
        gpus.empty() ? FileReports() : scan_paths(directories, {.gpus = gpus, .follow_dependencies = true});
    add_fixes(gpus, file_reports);
    const std::string driver_error = named_gpus.empty() ? detection.problem : "";
    style_.color = should_use_color(stdout);
    if (json_) {
      write_check_json(file_reports, gpus, print_output, format_machine_json(detection, installed_gpus, directories));
    } else {
      if (!driver_error.empty()) print_output(wrap_text(std::format("First fix the driver: {}.", driver_error), 0));
      print_output(std::format("{}\n{}", format_diagnosis(file_reports, gpus, style_), table.format_rows()));
    }
    return std::max(finish_report(file_reports, style_), driver_error.empty() && !gpus.empty() ? 0 : 1);
  }

 private:
  CheckFlags flags_;
  ReportStyle style_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_doctor_command() { return std::make_unique<DoctorCommand>(); }

}  // namespace cuda_arch
