# What `cmake --install` copies, and the CMake package. The build tree gets a package too, so that
# it serves as a prefix without being installed.

include(CMakePackageConfigHelpers)

set(parts core sdk runtime driver)
if(TARGET triode_cuda)
  list(APPEND parts cuda)
  install(DIRECTORY backends/cuda/runtime/include/ DESTINATION include)
endif()
foreach(part IN LISTS parts)
  set_target_properties(triode_${part} PROPERTIES EXPORT_NAME ${part})
  install(TARGETS triode_${part} EXPORT TriodeTargets
    RUNTIME DESTINATION bin LIBRARY DESTINATION lib INCLUDES DESTINATION include)
endforeach()
install(DIRECTORY core/include/ sdk/include/ backends/runtime/include/ DESTINATION include)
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
