// The subcommands of cuda-arch. Each is defined in one file, together with its options.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "cli/util/text_format.h"

namespace cuda_arch {

class Command {
 public:
  virtual ~Command() = default;
  /// Adds the description and the options of this command to `app`, which is its CLI11 subcommand.
  virtual void add_options(CLI::App& app) = 0;
  /// Returns the exit code.
  virtual int run_command() = 0;

  /// The positional arguments. `dispatch_command` appends the arguments after "--" without parsing them.
  Strings arguments;
};

std::unique_ptr<Command> make_build_command();
std::unique_ptr<Command> make_check_command();
std::unique_ptr<Command> make_detect_command();
std::unique_ptr<Command> make_doctor_command();
std::unique_ptr<Command> make_fleet_command();
std::unique_ptr<Command> make_list_command();
std::unique_ptr<Command> make_matrix_command();
std::unique_ptr<Command> make_plan_command();
std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_supports_command();

/// Sets the first line of the help text, and its "Examples:" section.
inline void set_help_text(CLI::App& app, const std::string& description, const std::string& examples) {
  app.description(description)->footer("Examples:\n" + examples);
}

/// Adds the positional COMMAND: the command line of a child process. Option parsing ends at its first argument.
inline void add_child_command(CLI::App& app, Strings& arguments) {
  app.positionals_at_end()->add_option("COMMAND", arguments, "The command and its arguments");
}

/// Adds an option whose value is one of `choices`, in any letter case. `value` holds the default.
inline void add_choice_option(CLI::App& app, const std::string& flag, const Strings& choices, std::string& value,
                              const std::string& help) {
  app.add_option(flag, value, help)->transform(CLI::IsMember(choices, CLI::ignore_case))->capture_default_str();
}

}  // namespace cuda_arch
