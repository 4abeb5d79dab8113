add_library(
  clgemm_api OBJECT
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
target_compile_definitions(clgemm_api PRIVATE CLGEMM_VERSION="${PROJECT_VERSION}")
target_link_libraries(clgemm_api PRIVATE clgemm_routines clgemm_report nlohmann_json::nlohmann_json)

if(BUILD_SHARED_LIBS)
  add_library(clgemm SHARED)
  target_link_libraries(clgemm PRIVATE clgemm_api)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  # nodelete: a thread that ends after dlclose still runs our code, to free its texts.
  target_link_options(clgemm PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  set_target_properties(clgemm PROPERTIES VERSION ${PROJECT_VERSION}
                                          SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})
else()
  clgemm_add_static_library(clgemm EXPORTS "clgemm_*" OBJECTS clgemm_api)
  target_link_libraries(clgemm PRIVATE Threads::Threads)
endif()
add_library(clgemm::clgemm ALIAS clgemm)
target_include_directories(clgemm PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(clgemm PUBLIC OpenCL::OpenCL)
