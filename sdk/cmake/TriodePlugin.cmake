include(CheckLinkerFlag)

# triode_add_plugin(<name> <source>...)
#
# Builds <name>.so from sources that use TRIODE_PLUGIN. Its version is the project's. It goes to
# TRIODE_PLUGIN_OUTPUT_DIRECTORY if that is set.
function(triode_add_plugin name)
  set(entry ${CMAKE_CURRENT_BINARY_DIR}/${name}_entry.cpp)
  set(version ${PROJECT_VERSION})
  if(NOT version)
    set(version 0)
  endif()
  get_target_property(abi Triode::core TRIODE_ABI)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin_entry.cpp.in ${entry} @ONLY)
  add_library(${name} MODULE ${ARGN} ${entry})
  target_link_libraries(${name} PRIVATE Triode::core)
  target_link_options(${name} PRIVATE LINKER:--build-id LINKER:--no-undefined
    LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map)
  # Not every linker reads such a script, and a plugin works without it.
  set(script LINKER:-T,${CMAKE_CURRENT_FUNCTION_LIST_DIR}/initialisers.ld)
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared)
  check_linker_flag(CXX "${script}" TRIODE_LINKER_READS_SCRIPTS)
  if(TRIODE_LINKER_READS_SCRIPTS)
    target_link_options(${name} PRIVATE ${script})
    set_property(TARGET ${name} APPEND PROPERTY
      LINK_DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/initialisers.ld)
  endif()
  set_target_properties(${name} PROPERTIES PREFIX "")
  if(TRIODE_PLUGIN_OUTPUT_DIRECTORY)
    set_target_properties(${name} PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY ${TRIODE_PLUGIN_OUTPUT_DIRECTORY})
  endif()
endfunction()

# triode_add_routines(<plugin> <source>...)
#
# Builds the plugin's own run-time library, beside it, from sources that use TRIODE_ROUTINE. Compiled
# programs link that library. Its name does not end in .so, so that it is not taken for a plugin.
function(triode_add_routines plugin)
  set(name ${plugin}_routines)
  add_library(${name} SHARED ${ARGN})
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_link_libraries(${name} PUBLIC Triode::runtime)
  target_link_options(${name} PRIVATE LINKER:--no-undefined)
  set_target_properties(${name} PROPERTIES SUFFIX .so.0 CXX_VISIBILITY_PRESET hidden)
  if(TRIODE_PLUGIN_OUTPUT_DIRECTORY)
    set_target_properties(${name} PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY ${TRIODE_PLUGIN_OUTPUT_DIRECTORY})
  endif()
  target_link_libraries(${plugin} PRIVATE ${name})
  set_target_properties(${plugin} PROPERTIES BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH $ORIGIN)
endfunction()

# triode_install_plugin(<name>)
#
# Installs a plugin with its run-time library: in a wheel as the package <name>_plugin, which an
# entry point of the group triode.plugins should name, and otherwise in lib/triode/plugins.
function(triode_install_plugin name)
  set(folder lib/triode/plugins)
  set(libraries $ORIGIN/../..)
  if(SKBUILD)
    set(folder ${name}_plugin)
    set(libraries $ORIGIN/../triode/_tree/lib)
  endif()
  foreach(target ${name} ${name}_routines)
    if(TARGET ${target})
      set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN;${libraries}")
      install(TARGETS ${target} LIBRARY DESTINATION ${folder})
    endif()
  endforeach()
endfunction()
