cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
project(consumer LANGUAGES CXX CUDA)

if(WARPMEM_URL)
  include(FetchContent)
  FetchContent_Declare(warpmem GIT_REPOSITORY ${WARPMEM_URL} GIT_TAG main)
  FetchContent_MakeAvailable(warpmem)
else()
  find_package(warpmem 0.1 REQUIRED)
endif()

add_executable(app settings.cu)
target_link_libraries(app PRIVATE warpmem::warpmem)

enable_testing()
warpmem_add_test(NAME app TARGET app)
