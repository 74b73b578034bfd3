cmake_minimum_required(VERSION 3.25)
project(serial VERSION 0.1.0 LANGUAGES CXX)

find_package(Triode REQUIRED)
triode_add_plugin(serial plugin.cpp)
target_link_libraries(serial PRIVATE Triode::codegen)
triode_install_plugin(serial)

enable_testing()
add_test(NAME ${PROJECT_NAME}_check WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND Triode::driver plugins check $<TARGET_FILE:serial> --count 20)
