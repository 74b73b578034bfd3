cmake_minimum_required(VERSION 3.25)
project(graph LANGUAGES CXX)

find_package(Triode REQUIRED)
add_executable(graph main.cpp)
target_link_libraries(graph PRIVATE Triode::sdk)
