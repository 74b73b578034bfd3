cmake_minimum_required(VERSION 3.25)
project(plain_c VERSION 0.1.0 LANGUAGES CXX)

find_package(Triode REQUIRED)
triode_add_plugin(plain_c plugin.cpp)
target_link_libraries(plain_c PRIVATE ${CMAKE_DL_LIBS})
