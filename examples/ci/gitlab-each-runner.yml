# Each row of gpus.csv becomes a job that builds for that GPU. The plan job requires cuda-arch and nvcc.
plan:
  stage: build
  script:
    - cuda-arch matrix --gpus @gpus.csv --format gitlab > gpu-jobs.yml
  artifacts:
    paths: [gpu-jobs.yml]

gpu-tests:
  stage: test
  trigger:
    include:
      - artifact: gpu-jobs.yml
        job: plan
    strategy: depend
