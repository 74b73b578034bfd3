# The package is assembled in <build>/python/triode, beside <build>/lib. In a wheel, the libraries
# are in its own _tree/lib.

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
if(Python3_NumPy_VERSION VERSION_LESS 2)
  message(FATAL_ERROR "The Python module needs NumPy 2, not ${Python3_NumPy_VERSION}")
endif()
# Only triode.ir is made with nanobind. ./run may have put it in another Python.
if(NOT nanobind_ROOT)
  execute_process(COMMAND ${Python3_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
find_path(NANOBIND_SOURCES nb_combined.cpp HINTS ${nanobind_ROOT}/../src REQUIRED NO_CACHE
  NO_CMAKE_FIND_ROOT_PATH)
add_library(nanobind STATIC ${NANOBIND_SOURCES}/nb_combined.cpp)
target_include_directories(nanobind SYSTEM
  PUBLIC ${NANOBIND_SOURCES}/../include PRIVATE ${NANOBIND_SOURCES}/../ext/robin_map/include)
target_compile_options(nanobind PRIVATE -w -fno-strict-aliasing -fvisibility=hidden)
target_compile_definitions(nanobind PUBLIC NB_DOMAIN=triode)
target_link_libraries(nanobind PUBLIC Python3::Module)
set_target_properties(nanobind PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

set(package ${PROJECT_BINARY_DIR}/python/triode)

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py *.pyi py.typed)
foreach(module IN LISTS modules)
  set(copy ${PROJECT_BINARY_DIR}/python/${module})
  add_custom_command(OUTPUT ${copy} DEPENDS ${module} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${copy})
endforeach()
list(TRANSFORM modules PREPEND ${PROJECT_BINARY_DIR}/python/)
add_custom_target(triode_python_modules DEPENDS ${modules})

triode_sources(sources native)
Python3_add_library(triode_python MODULE WITH_SOABI ${sources})
target_link_libraries(triode_python PRIVATE Triode::sdk triode_runtime Python3::NumPy nanobind)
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

set(site python)
if(SKBUILD)
  set(site ${SKBUILD_PLATLIB_DIR})
endif()
install(TARGETS triode_python LIBRARY DESTINATION ${site}/triode)
install(DIRECTORY triode DESTINATION ${site} PATTERN __pycache__ EXCLUDE)
install(FILES _triode_launch.py DESTINATION ${site})
