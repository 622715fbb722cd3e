# Builds once, without a GPU, for every GPU in gpus.csv. The GPU runners only run the tests.
# The build job requires cuda-arch and nvcc.
name: GPU tests
on: [push, pull_request]

jobs:
  build:
    runs-on: [self-hosted, linux]
    outputs:
      matrix: ${{ steps.matrix.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
      - run: cmake -S . -B build -DAUTO_ARCH_GPUS=@gpus.csv
      - run: cmake --build build --parallel
      - name: Verify the images
        run: ctest --test-dir build -R cuda_arch.images --output-on-failure --no-tests=error
      # An artifact does not preserve execute permissions, but a tar archive does.
      - run: tar czf build.tar.gz build
      - uses: actions/upload-artifact@v4
        with: {name: build, path: build.tar.gz}
      - id: matrix
        run: |
          matrix=$(cuda-arch matrix --gpus @gpus.csv)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  test:
    name: ${{ matrix.gpu }}
    needs: build
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.build.outputs.matrix) }}
    runs-on: ${{ matrix.runner }}
    env:
      AUTO_ARCH_STRICT: "ON"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: build}
      - run: tar xzf build.tar.gz
      - run: ctest --test-dir build --output-on-failure --no-tests=error
