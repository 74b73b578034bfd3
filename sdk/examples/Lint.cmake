# Gives the examples their entries in compile_commands.json, which the linter needs. The tests
# build them, outside this tree.

set(exported ${CMAKE_CURRENT_LIST_DIR}/exported)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/examples/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/libsmooth.h VERBATIM
  COMMAND triode_driver compile ${exported}/smooth.py --input signal=${exported}/signal.npy
    -D weight=0.5 -o ${generated}/libsmooth.so
  DEPENDS triode_driver ${exported}/smooth.py)
add_custom_target(triode_example_headers DEPENDS ${generated}/libsmooth.h)

file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*/*.cpp ${exported}/*.c)
list(FILTER sources EXCLUDE REGEX "/fdtd/[^/]*$")
if(NOT TARGET triode_cuda)
  list(FILTER sources EXCLUDE REGEX "/cuda/[^/]*$")
endif()
add_library(triode_examples OBJECT EXCLUDE_FROM_ALL ${sources})
target_include_directories(triode_examples SYSTEM PRIVATE ${generated})
target_link_libraries(triode_examples PRIVATE
  Triode::sdk Triode::codegen $<TARGET_NAME_IF_EXISTS:triode_cuda>)
add_dependencies(triode_examples triode_example_headers)
