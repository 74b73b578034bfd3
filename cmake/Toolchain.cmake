# Settings shared by every target, and the helpers that Triode's own folders use.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-Wall -Wextra -fno-semantic-interposition)
# GCC takes a source that Unity.cmake includes for a header, and would warn of its private types.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
# On AArch64 it would tell at length of changes to the calling convention in GCC 10.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options(-Wno-psabi)
endif()
add_link_options(LINKER:--build-id LINKER:--as-needed)
# Before glibc 2.34, threads and timers have libraries of their own.
add_link_options(-pthread)
string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -lrt")

# Hardening, for what is shipped. Generated code is compiled without it.
include(CheckPIESupported)
check_pie_supported()
add_compile_options(-fstack-protector-strong -fstack-clash-protection
  "$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
add_link_options(LINKER:-z,relro,-z,now)

if(TRIODE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=vptr,function
    -fno-sanitize-recover=all -gline-tables-only)
  # The sanitisers' runtime is in the executable, so libraries have undefined symbols.
  add_link_options(-fsanitize=address,undefined)
  set(CMAKE_CXX_STANDARD_LIBRARIES -Wl,-z,undefs)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  # Without the first, ccache passes over whatever uses a precompiled header. With the second, a
  # wheel's build folder reuses the objects of another.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros
    CCACHE_BASEDIR=${PROJECT_BINARY_DIR} ${CCACHE})
endif()

# The build tree is laid out as an installed one, and can be moved like one.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(TRIODE_PLUGIN_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/triode/plugins)

# The versions of the binary interfaces: that of plugins and C++ applications, and the C one of
# compiled programs. tests/test_abi.py fails when one must rise.
set(TRIODE_ABI 10)
set(TRIODE_RUNTIME_ABI 3)

# Sets `variable` to the C++ sources under `folder`.
function(triode_sources variable folder)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Nearly every source reads these headers, which takes a third of its time. Executables are compiled
# with other flags than libraries, so each has its own copy.
set(common_headers <cmath> <deque> <filesystem> <mutex> <numeric> <set> <triode/ir/cursor.hpp>
  <triode/plugin/registry.hpp> <triode/support/verdict.hpp>)
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(triode_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_include_directories(triode_precompiled PRIVATE core/include)
target_precompile_headers(triode_precompiled PRIVATE ${common_headers})
function(triode_precompile)
  foreach(target IN LISTS ARGN)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL EXECUTABLE)
      target_precompile_headers(${target} PRIVATE ${common_headers})
    else()
      target_precompile_headers(${target} REUSE_FROM triode_precompiled)
    endif()
  endforeach()
endfunction()

# A plugin made of one folder, but for the paths that match EXCEPT. Building `triode_plugins` builds them all.
add_custom_target(triode_plugins)
function(triode_builtin name folder)
  cmake_parse_arguments(PARSE_ARGV 2 given "" EXCEPT "")
  triode_sources(sources ${folder})
  if(given_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${given_EXCEPT})
  endif()
  triode_add_plugin(${name} ${sources})
  # A plugin may have no function with a buffer, and would then look unprotected.
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${name}_entry.cpp
    PROPERTIES COMPILE_OPTIONS -fstack-protector-all SKIP_PRECOMPILE_HEADERS ON)
  triode_precompile(${name})
  add_dependencies(triode_plugins ${name})
  set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN/../..)
  install(TARGETS ${name} LIBRARY DESTINATION lib/triode/plugins)
endfunction()

# The same for a plugin whose subfolder `routines` makes its own run-time library.
function(triode_builtin_with_routines name folder)
  triode_builtin(${name} ${folder} EXCEPT /routines/)
  triode_sources(sources ${folder}/routines)
  triode_add_routines(${name} ${sources})
  set_target_properties(${name} ${name}_routines PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/../..")
  target_compile_options(${name}_routines PRIVATE -ffp-contract=off -fno-math-errno -fopenmp-simd)
  target_link_options(${name}_routines PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/sdk/cmake/library.map)
  install(TARGETS ${name}_routines LIBRARY DESTINATION lib/triode/plugins)
endfunction()

# Lets `target` say `#include "<name>.inc"` to get the text of the files as one string literal.
function(triode_embed target name)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/embedded/${target})
  set(literal "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    string(APPEND literal "R\"embedded(${text})embedded\"\n")
  endforeach()
  # Copied only if it differs, so that configuring again rebuilds nothing.
  file(WRITE ${folder}/${name}.new "${literal}")
  file(COPY_FILE ${folder}/${name}.new ${folder}/${name}.inc ONLY_IF_DIFFERENT)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
