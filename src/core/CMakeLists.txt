add_library(
  clgemm_core STATIC blocks.cpp bytes.cpp footprint.cpp host_matrix.cpp log.cpp
                     parse_size.cpp printable.cpp structure.cpp text.cpp types.cpp)
target_include_directories(clgemm_core PUBLIC ${PROJECT_SOURCE_DIR}/include
                                              ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(clgemm_core PUBLIC clgemm_platform)
# fmt's headers alone: text.hpp says why.
target_include_directories(clgemm_core SYSTEM
                           PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
