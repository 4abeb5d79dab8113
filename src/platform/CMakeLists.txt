# The headers name nothing of any one system. A port adds a folder beside linux/.

# What the preloaded BLAS may link: it needs only the C library, and throws nothing.
add_library(clgemm_bare_platform STATIC linux/shared_library.cpp)
target_include_directories(clgemm_bare_platform PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(clgemm_bare_platform PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(clgemm_bare_platform PRIVATE -fno-exceptions)

add_library(
  clgemm_platform STATIC
  linux/atomic_file.cpp
  linux/child_process.cpp
  linux/file_attributes.cpp
  linux/files.cpp
  linux/memory.cpp
  linux/per_thread.cpp
  linux/privacy.cpp
  linux/process.cpp
  linux/signals.cpp
  parallel.cpp)
target_link_libraries(clgemm_platform PUBLIC clgemm_bare_platform)
