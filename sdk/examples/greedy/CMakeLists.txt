cmake_minimum_required(VERSION 3.25)
project(greedy VERSION 0.1.0 LANGUAGES CXX)

find_package(Triode REQUIRED)
triode_add_plugin(greedy plugin.cpp)
triode_install_plugin(greedy)

enable_testing()
add_test(NAME ${PROJECT_NAME}_check WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND Triode::driver plugins check $<TARGET_FILE:greedy> --count 20)
