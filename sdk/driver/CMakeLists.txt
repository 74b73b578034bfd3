find_package(nlohmann_json REQUIRED)
find_package(Boost 1.81 REQUIRED COMPONENTS program_options)

# The server has commands too.
set(shared command.cpp dispatch.cpp example.cpp inputs.cpp json.cpp options.cpp python.cpp)
add_library(triode_command_line OBJECT ${shared})
target_include_directories(triode_command_line PUBLIC .)
target_link_libraries(triode_command_line PUBLIC
  Triode::sdk Boost::program_options nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set_source_files_properties(python.cpp PROPERTIES
  COMPILE_DEFINITIONS TRIODE_PYTHON="${Python3_EXECUTABLE}")
triode_precompile(triode_command_line)

# A program whose code is all in the library `target`_commands, which Python can run too.
function(triode_command target name)
  set(library ${target}_commands)
  add_library(${library} SHARED ${ARGN})
  triode_precompile(${library})
  target_link_libraries(${library} PRIVATE triode_command_line)
  target_link_options(${library} PRIVATE LINKER:--no-undefined
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/sdk/driver/exports.map)
  install(TARGETS ${library} LIBRARY DESTINATION lib)
  add_executable(${target} ${PROJECT_SOURCE_DIR}/sdk/driver/main.cpp)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_compile_options(${target} PRIVATE -fstack-protector-all)
  target_link_libraries(${target} PRIVATE ${library})
endfunction()

triode_sources(sources commands)
triode_command(triode_driver triode
  launch.cpp crash_reporter.cpp output_folder.cpp progress.cpp ranks.cpp ${sources})
add_dependencies(triode_driver triode_plugins triode_manual)
