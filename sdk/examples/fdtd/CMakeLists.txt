find_package(PNG REQUIRED)

add_executable(triode_demo main.cpp picture.cpp scene.cpp)
set_target_properties(triode_demo PROPERTIES OUTPUT_NAME triode-demo)
target_compile_definitions(triode_demo PRIVATE
  FDTD_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/fdtd.py"
  FDTD_PICTURE="${PROJECT_BINARY_DIR}/fdtd.png")
target_link_libraries(triode_demo PRIVATE Triode::sdk PNG::PNG)
add_dependencies(triode_demo triode_plugins)
