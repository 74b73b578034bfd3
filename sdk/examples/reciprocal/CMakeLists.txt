cmake_minimum_required(VERSION 3.25)
project(reciprocal VERSION 0.1.0 LANGUAGES CXX)

find_package(Triode REQUIRED)
triode_add_plugin(reciprocal plugin.cpp)
triode_install_plugin(reciprocal)

enable_testing()
add_executable(reciprocal_test test.cpp)
target_link_libraries(reciprocal_test PRIVATE Triode::sdk)
add_test(NAME reciprocal_rewrites COMMAND reciprocal_test $<TARGET_FILE:reciprocal>)
add_test(NAME reciprocal_check
  COMMAND Triode::driver plugins check $<TARGET_FILE:reciprocal> --count 20)
