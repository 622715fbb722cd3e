#!/bin/sh
# pinned_makefile.sh CUDA_ARCH NVCC SOURCE: builds a Makefile that is pinned to another GPU, and runs the result.
set -eu
if ! "$1" detect; then
  echo "Skipped: this needs a GPU, and the cuda-arch command on PATH or in build/bin."
  exit 77
fi
mkdir -p pinned_makefile
cd pinned_makefile
"$1" build --strict -- make -B -f "$3/examples/pinned-makefile/Makefile" NVCC="$2"
./saxpy
