# rattler-build build --recipe sdk/packaging/conda --channel conda-forge

package:
  name: triode
  version: 0.1.0

source:
  path: ../../..

build:
  script:
    # Open MPI and CUDA would each make a variant of the package.
    - >-
      CMAKE_GENERATOR=Ninja python -m pip install . --no-deps --no-build-isolation --verbose
      -Ccmake.define.TRIODE_MPI=OFF -Ccmake.define.TRIODE_CUDA=OFF
  python:
    entry_points:
      - triode = _triode_launch:driver
      - triode-demo = _triode_launch:demo

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.25
    - ninja
    - nodejs
  host:
    - gmp
    - isl
    - libboost-devel
    - libffi
    - libhwy
    - libiconv
    - libpng
    - libsqlite
    - libzip
    - nanobind >=2.9,<3
    - nlohmann_json
    - numpy >=2
    - openblas
    - pip
    - python
    - scikit-build-core >=0.11
    - sleef
    - spdlog
    - tbb-devel
    - xxhash
    - zlib
  run:
    - gxx
    - libopenblas
    - numpy >=2
    - python

tests:
  - script:
      - triode doctor
      - triode-demo

about:
  summary: A data-centric compiler for NumPy
  license: BSD-3-Clause
  license_file: LICENSE
