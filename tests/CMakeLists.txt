find_package(Catch2 2 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(triode_tests ${sources})
target_include_directories(triode_tests PRIVATE support)
target_link_libraries(triode_tests PRIVATE Triode::sdk triode_runtime Catch2::Catch2)
# Catch2's macros take several times as long to optimise as the tests take to run.
target_compile_options(triode_tests PRIVATE -O0)
set_source_files_properties(support/cases.cpp PROPERTIES
  COMPILE_DEFINITIONS TRIODE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(triode_tests triode_plugins)

include(Catch)
catch_discover_tests(triode_tests PROPERTIES TIMEOUT 900)

add_executable(dump_syntax plugins/formats/python/dump_syntax.cpp)
target_link_libraries(dump_syntax PRIVATE python_syntax)

triode_add_plugin(faulty core/plugin/faulty_plugin.cpp)
triode_add_plugin(wrong sdk/wrong_plugins.cpp sdk/wrong_extensions.cpp)
triode_add_plugin(crashing sdk/server/crashing_plugin.cpp)
add_library(papi MODULE sdk/papi_standin.cpp)
set_target_properties(papi PROPERTIES SUFFIX .so.7.2)
foreach(name faulty wrong crashing papi)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
endforeach()
add_dependencies(triode_tests wrong)

if(TARGET triode_cuda)
  add_subdirectory(backends/cuda/standin)
endif()
