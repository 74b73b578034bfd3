# The package is assembled in <build>/python/triode, beside <build>/lib. In a wheel, the libraries
# are in its own _tree/lib.

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
if(Python3_NumPy_VERSION VERSION_LESS 2)
  message(FATAL_ERROR "The Python module needs NumPy 2, not ${Python3_NumPy_VERSION}")
endif()

set(package ${PROJECT_BINARY_DIR}/python/triode)

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/triode
  triode/*.py triode/*/*.py triode/*.pyi triode/py.typed)
foreach(module IN LISTS modules)
  add_custom_command(OUTPUT ${package}/${module} DEPENDS triode/${module} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/triode/${module} ${package}/${module})
endforeach()
list(TRANSFORM modules PREPEND ${package}/)
add_custom_target(triode_python_modules DEPENDS ${modules})

triode_sources(sources native)
Python3_add_library(triode_python MODULE WITH_SOABI ${sources})
target_link_libraries(triode_python PRIVATE Triode::sdk triode_runtime Python3::NumPy)
set_target_properties(triode_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden
  INSTALL_RPATH "$ORIGIN/../../lib;$ORIGIN/_tree/lib")
target_link_options(triode_python PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
# It defines the table of NumPy's functions, which the other sources only declare.
set_source_files_properties(native/module.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(TARGET triode_cuda)
  target_link_libraries(triode_python PRIVATE triode_cuda)
  target_compile_definitions(triode_python PRIVATE TRIODE_CUDA)
endif()
add_dependencies(triode_python triode_plugins triode_python_modules)

install(TARGETS triode_python LIBRARY DESTINATION python/triode)
install(DIRECTORY triode DESTINATION python PATTERN __pycache__ EXCLUDE)
