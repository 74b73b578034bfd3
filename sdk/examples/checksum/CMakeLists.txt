cmake_minimum_required(VERSION 3.25)
project(checksum VERSION 0.1.0 LANGUAGES CXX)

find_package(Triode REQUIRED)
triode_add_plugin(checksum plugin.cpp)
triode_add_routines(checksum routine.cpp)
