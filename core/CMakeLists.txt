find_package(Boost 1.81 REQUIRED)
find_package(Iconv REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_library(ISL_LIBRARY isl REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)

triode_sources(sources .)
add_library(triode_core SHARED ${sources})
add_library(Triode::core ALIAS triode_core)
target_include_directories(triode_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(triode_core PUBLIC cxx_std_20)
set_target_properties(triode_core PROPERTIES TRIODE_ABI ${TRIODE_ABI})
target_link_libraries(triode_core PRIVATE
  Boost::headers nlohmann_json::nlohmann_json spdlog::spdlog ${ISL_LIBRARY} ${SLEEF_LIBRARY}
  Iconv::Iconv ${CMAKE_DL_LIBS})
target_link_options(triode_core PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)
# Constant folding must round as generated code does.
set_source_files_properties(ir/evaluate.cpp ir/vector_maths.cpp PROPERTIES
  COMPILE_OPTIONS -ffp-contract=off)
triode_precompile(triode_core)
set_source_files_properties(plugin/loader.cpp PROPERTIES
  COMPILE_DEFINITIONS "BOOST_DLL_USE_STD_FS;TRIODE_ABI=\"${TRIODE_ABI}\"")
