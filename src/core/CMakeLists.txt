add_library(
  clgemm_core STATIC atomic_file.cpp bytes.cpp environment.cpp file_attributes.cpp footprint.cpp
                     host_matrix.cpp parse_size.cpp printable.cpp structure.cpp text.cpp types.cpp)
target_include_directories(clgemm_core PUBLIC ${PROJECT_SOURCE_DIR}/include
                                              ${PROJECT_SOURCE_DIR}/src)
# fmt's headers alone: text.hpp says why.
target_include_directories(clgemm_core SYSTEM
                           PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
