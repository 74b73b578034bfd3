# What `cmake --install` copies, the CMake package and the .deb. The build tree gets a package too, so that
# it serves as a prefix without being installed.

include(CMakePackageConfigHelpers)

set(libraries core sdk codegen runtime)
if(TARGET triode_cuda)
  list(APPEND libraries cuda)
  install(DIRECTORY backends/cuda/runtime/include/ DESTINATION include)
endif()
foreach(part IN LISTS libraries)
  target_link_options(triode_${part} PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/sdk/cmake/library.map)
  if(NOT part STREQUAL runtime)
    set_target_properties(triode_${part} PROPERTIES SOVERSION ${TRIODE_ABI})
  endif()
endforeach()
# A wheel cannot hold links, and would have each library twice.
if(SKBUILD)
  set(links NAMELINK_SKIP)
endif()
foreach(part IN LISTS libraries ITEMS tuner checker tools driver)
  set_target_properties(triode_${part} PROPERTIES EXPORT_NAME ${part})
  install(TARGETS triode_${part} EXPORT TriodeTargets RUNTIME DESTINATION bin
    LIBRARY DESTINATION lib ${links} ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
endforeach()
# Triode::sdk stands for the embedding API together with the tools that are built on it.
set_target_properties(triode_sdk PROPERTIES EXPORT_NAME embedding)
set_target_properties(triode_tools PROPERTIES EXPORT_NAME sdk)
install(DIRECTORY core/include/ sdk/include/ backends/include/ backends/runtime/include/
  DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/triode)

set(package lib/cmake/Triode)
set(staged ${PROJECT_BINARY_DIR}/${package})
configure_file(sdk/cmake/TriodeConfig.cmake.in ${staged}/TriodeConfig.cmake @ONLY)
write_basic_package_version_file(${staged}/TriodeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
set(helpers TriodePlugin.cmake initialisers.ld plugin.map plugin_entry.cpp.in)
foreach(file IN LISTS helpers)
  configure_file(sdk/cmake/${file} ${staged}/${file} COPYONLY)
endforeach()
foreach(file TriodeConfig.cmake TriodeConfigVersion.cmake ${helpers})
  install(FILES ${staged}/${file} DESTINATION ${package})
endforeach()

export(EXPORT TriodeTargets NAMESPACE Triode:: FILE ${staged}/TriodeTargets.cmake)
install(EXPORT TriodeTargets NAMESPACE Triode:: DESTINATION ${package})

install(FILES sdk/packaging/triode.bash DESTINATION share/bash-completion/completions RENAME triode)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME triode)
set(CPACK_PACKAGE_CONTACT "The Triode developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "A data-centric compiler for NumPy")
set(CPACK_PACKAGE_DESCRIPTION "It compiles NumPy functions for CPUs, GPUs and MPI ranks.")
set(CPACK_PACKAGING_INSTALL_PREFIX /usr/lib/triode)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/sdk/packaging/links.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ | c++-compiler")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libopenblas0, graphviz")
include(CPack)
