# The page is bundled into <build>/share/triode/workbench, so an installed tree needs no Node.

find_program(NPM npm)
if(NOT TRIODE_WORKBENCH OR NOT NPM)
  message(STATUS "Building without the workbench")
  return()
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(bundle ${PROJECT_BINARY_DIR}/share/triode/workbench)
set(installed ${here}/node_modules/.package-lock.json)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* examples/*)

add_custom_command(OUTPUT ${installed} DEPENDS package-lock.json WORKING_DIRECTORY ${here} VERBATIM
  COMMAND ${NPM} ci --no-audit --no-fund --ignore-scripts --loglevel=error)
add_custom_command(OUTPUT ${bundle}/index.html WORKING_DIRECTORY ${here} VERBATIM
  DEPENDS ${installed} ${sources} index.html vite.config.ts ../examples/fdtd/fdtd.py
  COMMAND ${NPM} run --silent build -- --outDir ${bundle} --emptyOutDir --logLevel warn)
add_custom_target(triode_workbench ALL DEPENDS ${bundle}/index.html)
install(DIRECTORY ${bundle} DESTINATION share/triode)
