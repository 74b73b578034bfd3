# Every example, built against an installed Triode. Each folder is also a project of its own.
# loop_strips, a transformation in Python, needs no building.
#
#   cmake -S sdk/examples -B /tmp/examples -DCMAKE_PREFIX_PATH=PREFIX
#   cmake --build /tmp/examples && ctest --test-dir /tmp/examples

cmake_minimum_required(VERSION 3.25)
project(TriodeExamples LANGUAGES C CXX)

enable_testing()
set(TRIODE_PLUGIN_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)

add_subdirectory(reciprocal)  # A transformation
add_subdirectory(bits)        # A library node, its function and two expansions
add_subdirectory(bit_length)  # A scalar function
add_subdirectory(activations)  # Rules for derivatives
add_subdirectory(bit_set)     # A value type
add_subdirectory(byte_strings)  # An element type
add_subdirectory(checksum)    # A routine, in a run-time library of its own
add_subdirectory(serial)      # A backend and its exporter
add_subdirectory(empty_nests)  # A pass, in a new phase
add_subdirectory(greedy)      # A strategy
add_subdirectory(in_order)    # A lowering
add_subdirectory(polynomials)  # A format
add_subdirectory(niced)       # An executor
add_subdirectory(graph)       # An application that builds a graph, optimises it and runs it
add_subdirectory(exported)    # An application that links a compiled program
add_subdirectory(cuda)        # An application that launches a kernel of its own
