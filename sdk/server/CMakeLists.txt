find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)

triode_sources(sources .)
add_executable(triode_server ${sources})
triode_precompile(triode_server)
set_target_properties(triode_server PROPERTIES OUTPUT_NAME triode-server)
target_include_directories(triode_server PRIVATE . ..)
target_compile_definitions(triode_server PRIVATE TRIODE_PYTHON="${Python3_EXECUTABLE}")
target_link_libraries(triode_server PRIVATE
  triode_command_line triode_runtime SQLite::SQLite3 Threads::Threads)
add_dependencies(triode_server triode_driver)
install(TARGETS triode_server RUNTIME DESTINATION bin)
