# The toolchain that ./dev makes when there is no nvcc on PATH. It adds the cuda-version.
channels:
  - conda-forge
dependencies:
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-driver-dev
  - cuda-nvrtc-dev
  - libnvjitlink
  - cmake
  - ninja
  - git
  - gtest
  - python=3.12 # the tests need wheels of Triton and Numba for it
  # For the tool.
  - cereal
  - cli11
  - elfutils
  - fmt
  - lz4-c
  - nlohmann_json
  - zstd
