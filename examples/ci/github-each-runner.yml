# Each row of gpus.csv becomes a job that builds for that GPU. The plan job requires cuda-arch and nvcc.
name: GPU tests
on: [push, pull_request]

jobs:
  plan:
    runs-on: [self-hosted, linux]
    outputs:
      matrix: ${{ steps.matrix.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
      - id: matrix
        run: |
          matrix=$(cuda-arch matrix --gpus @gpus.csv)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  test:
    name: ${{ matrix.gpu }}
    needs: plan
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ${{ matrix.runner }}
    env:
      AUTO_ARCH_GPUS: ${{ matrix.cc }}
    steps:
      - uses: actions/checkout@v4
      - run: cmake -S . -B build -DAUTO_ARCH=ON -DAUTO_ARCH_STRICT=ON ${{ matrix.options }}
      - run: cmake --build build --parallel
      - run: ctest --test-dir build --output-on-failure --no-tests=error
