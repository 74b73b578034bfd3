cmake_minimum_required(VERSION 3.25)
project(in_order VERSION 0.1.0 LANGUAGES CXX)

find_package(Triode REQUIRED)
triode_add_plugin(in_order plugin.cpp)
triode_install_plugin(in_order)

enable_testing()
add_test(NAME ${PROJECT_NAME}_check WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND Triode::driver plugins check $<TARGET_FILE:in_order> --count 20
    --program example.tir)
