# The template for each job in the child pipeline of gitlab-build-once.yml.
.gpu-test:
  needs:
    - pipeline: $PARENT_PIPELINE_ID
      job: build
  variables:
    AUTO_ARCH_STRICT: "ON"
  script:
    - ctest --test-dir build --output-on-failure --no-tests=error
