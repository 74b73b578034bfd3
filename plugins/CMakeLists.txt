triode_builtin(python formats/python)
triode_builtin(dot formats/dot)

triode_builtin(numpy libraries/numpy)
file(GLOB numpy_sources CONFIGURE_DEPENDS libraries/numpy/python/*.py)
triode_embed(numpy numpy ${numpy_sources})
foreach(module fft linalg stride_tricks)
  file(GLOB numpy_sources CONFIGURE_DEPENDS libraries/numpy/python/${module}/*.py)
  triode_embed(numpy ${module} ${numpy_sources})
endforeach()

triode_builtin(fft libraries/fft)
if(KISSFFT_INCLUDE_DIR)
  target_compile_definitions(fft PRIVATE TRIODE_KISSFFT)
endif()

triode_builtin(linalg libraries/linalg)
if(TRIODE_OPENBLAS AND OPENBLAS_LIBRARY)
  target_compile_definitions(linalg PRIVATE TRIODE_OPENBLAS)
  set_source_files_properties(libraries/numpy/primitives.cpp
    PROPERTIES COMPILE_DEFINITIONS TRIODE_OPENBLAS)
endif()

triode_builtin(sorting libraries/sorting)
triode_builtin(printing libraries/printing)

foreach(group simplify dataflow loops memory idioms offload)
  triode_builtin(${group} transforms/${group})
endforeach()

triode_builtin(auto strategies/auto)
