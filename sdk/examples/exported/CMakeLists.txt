cmake_minimum_required(VERSION 3.25)
project(exported LANGUAGES C)

find_package(Triode REQUIRED)

# The inputs give the function its types. The library serves all sizes. A project that is given the
# library instead needs no Triode: it says find_package(smooth), and links smooth::smooth.
add_custom_command(OUTPUT libsmooth.so libsmooth.h DEPENDS smooth.py signal.npy VERBATIM
  COMMAND Triode::driver compile ${PROJECT_SOURCE_DIR}/smooth.py
    --input signal=${PROJECT_SOURCE_DIR}/signal.npy -D weight=0.5 -o libsmooth.so)

add_executable(exported main.c libsmooth.h)
target_include_directories(exported PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(exported PRIVATE ${PROJECT_BINARY_DIR}/libsmooth.so Triode::runtime)
