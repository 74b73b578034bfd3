cmake_minimum_required(VERSION 3.25)
project(activations VERSION 0.1.0 LANGUAGES CXX)

find_package(Triode REQUIRED)
triode_add_plugin(activations plugin.cpp)
triode_install_plugin(activations)
install(FILES activations.py DESTINATION .)

enable_testing()
add_test(NAME ${PROJECT_NAME}_check WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND Triode::driver plugins check $<TARGET_FILE:activations> --count 20
    --program example.py --entry example -D n=8)
