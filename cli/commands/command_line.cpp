#include "cli/commands/command_line.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <string_view>

#include "cli/commands/command.h"

namespace cuda_arch {
namespace {

constexpr const char* kDescription =
    "Select the GPU images to build, and check that a file has the image that a GPU needs.";
constexpr const char* kExamples = R"(Examples:
  cuda-arch doctor                          check this machine and the active Python environment
  cuda-arch run -- python train.py          find the library that causes "no kernel image is available"
  cuda-arch build -- pip install .          build for these GPUs, overriding the project's architectures
  cuda-arch check dist/*.whl --gpus T4,H100
  cuda-arch plan --format nvcc              print the -gencode flags for this machine

Exit status: 0 success; 1 something will not run or cannot be built; 2 bad usage or unreadable input.)";

struct CommandFactory {
  const char* name;
  std::unique_ptr<Command> (*make_command)();
};
constexpr CommandFactory kCommands[] = {{"detect", make_detect_command}, {"plan", make_plan_command},
                                        {"doctor", make_doctor_command}, {"run", make_run_command},
                                        {"list", make_list_command},     {"check", make_check_command},
                                        {"build", make_build_command},   {"supports", make_supports_command},
                                        {"fleet", make_fleet_command},   {"matrix", make_matrix_command}};

}  // namespace

int dispatch_command(int argc, char** argv) {
  CLI::App app(kDescription, "cuda-arch");
  app.set_version_flag("--version", "cuda-arch " CUDA_ARCH_AUTO_VERSION);
  app.footer(kExamples);
  app.require_subcommand(0, 1);
  std::map<std::string, std::unique_ptr<Command>> commands;
  for (const auto& [name, make_command] : kCommands) {
    commands[name] = make_command();
    commands[name]->add_options(*app.add_subcommand(name));
  }

  // CLI11 parses only the arguments before "--", because it would split a later argument such as [1,2] into a list.
  char** const end = argv + argc;
  char** const separator = std::find(argv, end, std::string_view("--"));
  try {
    app.parse(static_cast<int>(separator - argv), argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return 2;
  }
  const CLI::App& subcommand = *app.get_subcommands().front();
  Command& command = *commands.at(subcommand.get_name());
  if (separator != end) {
    // After the name of a child command, "--" is an argument of that command.
    const bool keeps_separator = subcommand.get_positionals_at_end() && !command.arguments.empty();
    command.arguments.insert(command.arguments.end(), keeps_separator ? separator : separator + 1, end);
  }
  return command.run_command();
}

}  // namespace cuda_arch
