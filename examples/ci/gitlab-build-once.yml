# Builds once, without a GPU, for every GPU in gpus.csv. The GPU runners only run the tests: see gitlab-test-job.yml.
build:
  stage: build
  script:
    - cmake -S . -B build -DAUTO_ARCH_GPUS=@gpus.csv
    - cmake --build build --parallel
    - ctest --test-dir build -R cuda_arch.images --output-on-failure --no-tests=error
  artifacts:
    paths: [build]

# A separate job, because GitLab rejects a child pipeline from an artifact of over 5 MB.
gpu-jobs:
  stage: build
  script:
    - cuda-arch matrix --gpus @gpus.csv --format gitlab --extends .gpu-test > gpu-jobs.yml
  artifacts:
    paths: [gpu-jobs.yml]

gpu-tests:
  stage: test
  variables:
    PARENT_PIPELINE_ID: $CI_PIPELINE_ID
  trigger:
    include:
      - local: gitlab-test-job.yml
      - artifact: gpu-jobs.yml
        job: gpu-jobs
    strategy: depend
