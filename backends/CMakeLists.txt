find_package(TBB REQUIRED)
find_package(hwy REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)

triode_sources(sources runtime)
add_library(triode_runtime SHARED ${sources})
add_library(Triode::runtime ALIAS triode_runtime)
target_include_directories(triode_runtime PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/runtime/include>)
target_link_libraries(triode_runtime PRIVATE TBB::tbb hwy::hwy_contrib hwy::hwy ${GMP_LIBRARY}
  ${CMAKE_DL_LIBS})
# Vectors are passed only to functions that are inlined, so their calling convention does not matter.
target_compile_options(triode_runtime PRIVATE -Wno-psabi -fopenmp-simd)
# The runtime's powers are compiled from the text that generated code embeds, and must round alike.
set(core_maths ${PROJECT_SOURCE_DIR}/core/ir)
set_source_files_properties(runtime/powers.cpp PROPERTIES INCLUDE_DIRECTORIES ${core_maths} COMPILE_OPTIONS
  "-ffp-contract=off;-fno-math-errno;-fno-trapping-math")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Unless constants are merged, Highway copies its tables to the stack at each use.
  set_source_files_properties(runtime/sorting/avx2.cpp PROPERTIES COMPILE_OPTIONS
    "-march=haswell;-maes;-fmerge-all-constants")
endif()
set_target_properties(triode_runtime PROPERTIES SOVERSION ${TRIODE_RUNTIME_ABI} CXX_VISIBILITY_PRESET hidden)
# Worker threads and live buffers outlast whichever library first needed the runtime.
target_link_options(triode_runtime PRIVATE LINKER:-z,nodelete)
# Beside an exported library, it finds what it needs in its own folder. An RPATH, unlike a RUNPATH,
# also serves what those need.
set_target_properties(triode_runtime PROPERTIES INSTALL_RPATH $ORIGIN)
target_link_options(triode_runtime PRIVATE LINKER:--disable-new-dtags)

if(TRIODE_OPENBLAS)
  find_library(OPENBLAS_LIBRARY openblas)
endif()
if(TRIODE_OPENBLAS AND OPENBLAS_LIBRARY)
  target_compile_definitions(triode_runtime PRIVATE TRIODE_OPENBLAS_PATH="${OPENBLAS_LIBRARY}.0")
  if(TRIODE_BUNDLE_OPENBLAS)
    file(REAL_PATH ${OPENBLAS_LIBRARY} openblas)
    install(PROGRAMS ${openblas} DESTINATION lib RENAME libopenblas.so.0)
  endif()
endif()

triode_builtin(interpreter interpreter)
target_link_libraries(interpreter PRIVATE triode_runtime ${CMAKE_DL_LIBS})

set(here ${CMAKE_CURRENT_SOURCE_DIR})
triode_sources(printer cfamily)
triode_sources(sources host)
add_library(triode_codegen SHARED ${printer} ${sources})
add_library(Triode::codegen ALIAS triode_codegen)
target_include_directories(triode_codegen PUBLIC $<BUILD_INTERFACE:${here}/include>)
target_link_libraries(triode_codegen
  PUBLIC Triode::core triode_runtime PRIVATE ${SLEEF_LIBRARY} ${CMAKE_DL_LIBS})
target_link_options(triode_codegen PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)
triode_precompile(triode_codegen)
triode_embed(triode_codegen scalars ${here}/cfamily/types.hpp ${here}/host/sleef.hpp
  ${core_maths}/powers.hpp ${core_maths}/exponentials.hpp ${core_maths}/elementary.hpp
  ${here}/host/maths.hpp ${core_maths}/half.hpp ${here}/cfamily/arithmetic.hpp)
triode_embed(triode_codegen prelude ${here}/runtime/include/triode/runtime.h ${here}/host/prelude.hpp
  ${here}/host/sums.hpp)

triode_builtin(cpu cpu)
target_link_libraries(cpu PRIVATE triode_codegen)
triode_embed(cpu library_prelude ${here}/cpu/library_prelude.hpp)

add_subdirectory(cuda)
