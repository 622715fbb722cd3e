#include "cli/commands/command.h"
#include "cli/fleet/fleet_builder.h"
#include "cli/fleet/fleet_csv.h"
#include "cli/util/console.h"

namespace cuda_arch {
namespace {

class FleetCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    set_help_text(app, "Make a fleet file from Slurm, Kubernetes or pasted text",
                  "  sinfo -a -N -o \"%N %G %f\" | cuda-arch fleet > gpus.csv\n"
                  "  kubectl get nodes -o json | cuda-arch fleet > gpus.csv\n"
                  "  cuda-arch fleet nodes.txt --name node07=A100");
    app.add_option("FILE", arguments, "The inputs (default: standard input)");
    app.add_option("--name", name_overrides_, "The GPU of a node, or of a name that is not known")
        ->type_name("WHAT=GPU")
        ->allow_extra_args(false);
  }

  int run_command() override {
    FleetBuilder fleet(name_overrides_);
    if (arguments.empty() && is_terminal(stdin)) print_note("Paste the text, then press Ctrl-D.");
    for (const std::string& path : arguments.empty() ? Strings{"-"} : arguments) {
      fleet.parse_input(read_text_file(path), path == "-" ? "standard input" : sanitize_for_terminal(path));
    }
    print_output(format_fleet(fleet.get_merged_gpus()));
    for (const std::string& note : fleet.get_notes()) print_note(note);
    return 0;
  }

 private:
  Strings name_overrides_;
};

}  // namespace

std::unique_ptr<Command> make_fleet_command() { return std::make_unique<FleetCommand>(); }

}  // namespace cuda_arch
