# One target a folder, each linking only those above it, so that dependencies point one way.
add_subdirectory(core)
add_subdirectory(reference)
