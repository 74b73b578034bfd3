cmake_minimum_required(VERSION 3.25)
project(Triode VERSION 0.1.0 LANGUAGES C CXX)

option(TRIODE_TESTS "Build the tests" OFF)
option(TRIODE_FUZZ "Build the fuzzer, and everything with ASan and UBSan; needs clang" OFF)
option(TRIODE_OPENBLAS "Multiply matrices with OpenBLAS where it is found" ON)
option(TRIODE_CUDA "Build the CUDA runtime where the toolkit is found" ON)
option(TRIODE_WORKBENCH "Bundle the workbench where npm is found" ON)
option(TRIODE_MPI "Run on ranks where MPI is found" ON)

include(cmake/Toolchain.cmake)
include(sdk/cmake/TriodePlugin.cmake)

add_subdirectory(core)
add_subdirectory(backends)
add_subdirectory(plugins)
add_subdirectory(sdk)
include(cmake/Package.cmake)

# Without TRIODE_FUZZ it is only an object, so that it is linted.
if(TRIODE_FUZZ)
  add_executable(triode_fuzz tests/fuzz/readers.cpp)
  target_link_libraries(triode_fuzz PRIVATE Triode::sdk -fsanitize=fuzzer)
  add_dependencies(triode_fuzz python sdfg)
elseif(TRIODE_TESTS)
  add_library(triode_fuzz OBJECT EXCLUDE_FROM_ALL tests/fuzz/readers.cpp)
  target_link_libraries(triode_fuzz PRIVATE Triode::sdk)
endif()

if(TRIODE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Unity.cmake)
triode_unite(${PROJECT_SOURCE_DIR})
