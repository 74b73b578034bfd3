find_library(ZIP_LIBRARY zip REQUIRED)

triode_sources(sources src)
add_library(triode_sdk SHARED ${sources})
target_include_directories(triode_sdk PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_definitions(triode_sdk PRIVATE TRIODE_VERSION="${PROJECT_VERSION}")
target_link_libraries(triode_sdk PUBLIC Triode::core PRIVATE triode_runtime ${ZIP_LIBRARY}
  ${CMAKE_DL_LIBS})
target_link_options(triode_sdk PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)

triode_precompile(triode_sdk)

# The tuner and the plugin checker are clients of the embedding API. They are static, so that only
# the programs that use them hold them.
foreach(tool tuner checker)
  triode_sources(sources ${tool})
  add_library(triode_${tool} STATIC ${sources})
  target_link_libraries(triode_${tool} PUBLIC triode_sdk)
  triode_precompile(triode_${tool})
endforeach()
file(GLOB check_programs CONFIGURE_DEPENDS checker/programs/*.tir)
triode_embed(triode_checker programs ${check_programs})

add_library(triode_tools INTERFACE)
add_library(Triode::sdk ALIAS triode_tools)
target_link_libraries(triode_tools INTERFACE triode_tuner triode_checker triode_sdk)

# It is compiled for the machine that it is to measure. The target is there to have it linted.
triode_embed(triode_sdk peaks ${CMAKE_CURRENT_SOURCE_DIR}/peaks/peaks.cpp)
add_library(peaks OBJECT EXCLUDE_FROM_ALL peaks/peaks.cpp)

add_subdirectory(driver)
add_subdirectory(server)
add_subdirectory(workbench)
add_subdirectory(examples/fdtd)
if(TRIODE_TESTS)
  include(examples/Lint.cmake)
endif()

if(Python3_EXECUTABLE)
  add_subdirectory(python)
endif()
