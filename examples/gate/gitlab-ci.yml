# A job for .gitlab-ci.yml. Its image needs nvcc, CMake, Ninja and warpwise, and no GPU.
kernels:
  stage: test
  script:
    - set -o pipefail
    - cmake -S . -B build -G Ninja -DCMAKE_CUDA_FLAGS=-Xptxas=-v
    - cmake --build build --clean-first 2>&1 | tee build.log
    - warpwise check build.log --baseline baseline.json --report junit=warpwise.xml --report markdown=warpwise.md
  artifacts:
    when: always
    paths: [warpwise.md]
    reports:
      junit: warpwise.xml
