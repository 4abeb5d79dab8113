add_library(
  clgemm SHARED
  arguments.cpp
  boundary.cpp
  check.cpp
  devices.cpp
  extras.cpp
  gemm.cpp
  handle.cpp
  host_call.cpp
  level1.cpp
  level2.cpp
  level3.cpp
  matrix.cpp
  rank_update.cpp
  routine.cpp)
add_library(clgemm::clgemm ALIAS clgemm)
target_include_directories(clgemm PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_definitions(clgemm PRIVATE CLGEMM_VERSION="${PROJECT_VERSION}")
target_link_libraries(
  clgemm
  PUBLIC OpenCL::OpenCL
  PRIVATE clgemm_routines clgemm_report nlohmann_json::nlohmann_json)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# nodelete: a thread that ends after dlclose still runs our code, to free its texts.
target_link_options(clgemm PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(clgemm PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                        LINK_DEPENDS ${exports})

install(TARGETS clgemm)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/clgemm TYPE INCLUDE)
