# The manual and the examples go to share/triode, laid out as here so that their links work.
# `triode plugins new` copies the examples from there, in the build tree too.

file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} docs/* sdk/examples/*)
list(FILTER pages EXCLUDE REGEX "/(__pycache__|build)/|/Lint.cmake$")
set(copies "")
foreach(page README.md CHANGELOG.md LICENSE ${pages})
  set(copy ${PROJECT_BINARY_DIR}/share/triode/${page})
  add_custom_command(OUTPUT ${copy} DEPENDS ${page} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/${page} ${copy})
  list(APPEND copies ${copy})
  cmake_path(GET page PARENT_PATH folder)
  install(FILES ${page} DESTINATION share/triode/${folder})
endforeach()
add_custom_target(triode_manual ALL DEPENDS ${copies})
