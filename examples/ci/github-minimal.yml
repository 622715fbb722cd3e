# One job for each GPU runner. Each job builds for the detected GPU, and fails if no GPU is detected.
name: GPU tests
on: [push, pull_request]

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner:
          - [self-hosted, t4]
          - [self-hosted, a100]
          - [self-hosted, h100]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: cmake -S . -B build -DAUTO_ARCH=ON -DAUTO_ARCH_STRICT=ON
      - run: cmake --build build --parallel
      - run: ctest --test-dir build --output-on-failure --no-tests=error
