cmake_minimum_required(VERSION 3.25)
project(serial VERSION 0.1.0 LANGUAGES CXX)

find_package(Triode REQUIRED)
triode_add_plugin(serial plugin.cpp)
target_link_libraries(serial PRIVATE Triode::codegen)
