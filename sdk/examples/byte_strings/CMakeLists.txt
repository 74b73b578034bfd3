cmake_minimum_required(VERSION 3.25)
project(byte_strings VERSION 0.1.0 LANGUAGES CXX)

find_package(Triode REQUIRED)
triode_add_plugin(byte_strings plugin.cpp)
