#pragma once

namespace cuda_arch {

/// The `main` of cuda-arch-probe: reads the request that the CMake module wrote, and prints the plan for one configure.
int run_probe(int argc, char** argv);

}  // namespace cuda_arch
