find_package(nlohmann_json REQUIRED)
# Each shared library adds to the time that a cached program takes to start.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 QUIET COMPONENTS program_options)
if(NOT TARGET Boost::program_options)
  set(Boost_USE_STATIC_LIBS OFF)
  find_package(Boost 1.81 REQUIRED COMPONENTS program_options)
endif()

# The server has commands too.
set(shared command.cpp dispatch.cpp inputs.cpp json.cpp options.cpp)
add_library(triode_command_line OBJECT ${shared})
target_include_directories(triode_command_line PUBLIC .)
target_link_libraries(triode_command_line PUBLIC
  Triode::sdk Boost::program_options nlohmann_json::nlohmann_json)

triode_sources(sources commands)
add_executable(triode_driver launch.cpp crash_reporter.cpp main.cpp output_folder.cpp progress.cpp
  ranks.cpp ${sources})
triode_precompile(triode_command_line triode_driver)
set_target_properties(triode_driver PROPERTIES OUTPUT_NAME triode)
target_link_libraries(triode_driver PRIVATE triode_command_line)
add_dependencies(triode_driver triode_plugins)

# `triode plugins new` writes out a copy of this example.
foreach(file CMakeLists.txt example.py plugin.cpp test.cpp)
  triode_embed(triode_driver ${file} ${PROJECT_SOURCE_DIR}/sdk/examples/reciprocal/${file})
endforeach()
