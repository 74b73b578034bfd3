find_library(ZIP_LIBRARY zip REQUIRED)

triode_sources(sources src)
add_library(triode_sdk SHARED ${sources})
add_library(Triode::sdk ALIAS triode_sdk)
target_include_directories(triode_sdk PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_definitions(triode_sdk PRIVATE TRIODE_VERSION="${PROJECT_VERSION}")
target_link_libraries(triode_sdk PUBLIC Triode::core PRIVATE triode_runtime ${ZIP_LIBRARY})
target_link_options(triode_sdk PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)

file(GLOB check_programs CONFIGURE_DEPENDS src/check/programs/*.tir)
triode_embed(triode_sdk programs ${check_programs})

add_subdirectory(driver)
add_subdirectory(examples/fdtd)
if(TRIODE_TESTS)
  include(examples/Lint.cmake)
endif()

if(Python3_EXECUTABLE AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/python/CMakeLists.txt)
  add_subdirectory(python)
endif()
