add_library(clgemm_core STATIC atomic_file.cpp host_matrix.cpp types.cpp)
target_include_directories(clgemm_core PUBLIC ${PROJECT_SOURCE_DIR}/include
                                              ${PROJECT_SOURCE_DIR}/src)
# Header-only, so that libclgemm needs no libfmt at run time.
target_link_libraries(clgemm_core PUBLIC fmt::fmt-header-only)
