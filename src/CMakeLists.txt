# One target a folder, each linking only those above it, so that dependencies point one way.
add_subdirectory(core)
add_subdirectory(reference)
add_subdirectory(diagnosis)
add_subdirectory(runtime)
add_subdirectory(gemm)
add_subdirectory(blas)
add_subdirectory(api)
add_subdirectory(compat)
