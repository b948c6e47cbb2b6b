# The toolchain that ./dev makes when there is no nvcc on PATH.
channels:
  - conda-forge
dependencies:
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-nvrtc-dev
  - cmake
  - ninja
  - git
  - gtest
  # For the tool.
  - cli11
  - fmt
  - lz4-c
  - nlohmann_json
  - zstd
