# Reports the GPUs and drivers that the new wheel supports, and fails if it drops any that the last release supported.
# The job requires no GPU.
name: Supported GPUs
on: [pull_request]

jobs:
  supports:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
      - run: cuda-arch build --gpus @gpus.csv -- pip wheel --no-deps -w dist .
      - run: gh release download --pattern '*.whl' --dir released
        env:
          GH_TOKEN: ${{ github.token }}
      - run: cuda-arch supports dist --against released --markdown >> "$GITHUB_STEP_SUMMARY"
