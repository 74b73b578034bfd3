cmake_minimum_required(VERSION 3.25)
project(empty_nests VERSION 0.1.0 LANGUAGES CXX)

find_package(Triode REQUIRED)
triode_add_plugin(empty_nests plugin.cpp)
triode_install_plugin(empty_nests)

enable_testing()
add_test(NAME ${PROJECT_NAME}_check WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND Triode::driver plugins check $<TARGET_FILE:empty_nests> --count 20
    --program example.tir)
