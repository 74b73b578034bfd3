cmake_minimum_required(VERSION 3.25)
project(activations VERSION 0.1.0 LANGUAGES CXX)

find_package(Triode REQUIRED)
triode_add_plugin(activations plugin.cpp)
