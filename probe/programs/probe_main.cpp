// cuda-arch-probe REQUEST. `main` has a separate file, so that the other programs can link the probe's objects.

#include "probe/programs/probe.h"

int main(int argc, char** argv) { return cuda_arch::run_probe(argc, argv); }
