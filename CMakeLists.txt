cmake_minimum_required(VERSION 3.25)
project(Triode VERSION 0.1.0 LANGUAGES C CXX)

option(TRIODE_TESTS "Build the tests" OFF)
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

if(TRIODE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
