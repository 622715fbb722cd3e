#pragma once

namespace cuda_arch {

/// Parses the command line and runs the selected subcommand. Returns the exit code.
int dispatch_command(int argc, char** argv);

}  // namespace cuda_arch
