cmake_minimum_required(VERSION 3.25)
project(bit_set VERSION 0.1.0 LANGUAGES CXX)

find_package(Triode REQUIRED)
triode_add_plugin(bit_set plugin.cpp)
triode_install_plugin(bit_set)
install(FILES bitsets.py DESTINATION .)

enable_testing()
add_test(NAME ${PROJECT_NAME}_check WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND Triode::driver plugins check $<TARGET_FILE:bit_set> --count 20
    --program example.py --entry example -D n=8)
