find_package(PNG REQUIRED)

add_executable(triode_demo main.cpp inverse.cpp picture.cpp scene.cpp)
set_target_properties(triode_demo PROPERTIES OUTPUT_NAME triode-demo)
target_link_libraries(triode_demo PRIVATE triode_sdk PNG::PNG)
# `./run demo` builds no more than these.
add_dependencies(triode_demo python numpy simplify dataflow loops memory idioms gradients auto cpu
  interpreter triode_manual)

install(TARGETS triode_demo RUNTIME DESTINATION bin)
