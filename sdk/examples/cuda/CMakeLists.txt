cmake_minimum_required(VERSION 3.25)
project(saxpy LANGUAGES CXX)

find_package(Triode REQUIRED)
if(TARGET Triode::cuda)
  add_executable(saxpy main.cpp)
  target_link_libraries(saxpy PRIVATE Triode::cuda)
endif()
