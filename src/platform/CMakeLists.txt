# The headers name nothing of any one system. A port adds a folder beside linux/.

# What the preloaded BLAS may link: it needs only the C library, and throws nothing.
add_library(clgemm_bare_platform STATIC linux/page.cpp linux/shared_library.cpp linux/threads.cpp)
target_include_directories(clgemm_bare_platform PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(clgemm_bare_platform PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(clgemm_bare_platform PRIVATE -fno-exceptions)

# The host BLAS's view of ELF and its dynamic linker. It must stay an archive: RTLD_NEXT and "this
# library" mean the one into which it is linked.
if(CLGEMM_BUILD_DROP_INS)
  add_library(clgemm_loader STATIC loader/newest_runtime.cpp loader/objects.cpp loader/own_folder.cpp)
  target_link_libraries(clgemm_loader PUBLIC clgemm_bare_platform)
  target_compile_options(clgemm_loader PRIVATE -fno-exceptions)
endif()

add_library(
  clgemm_platform STATIC
  linux/atomic_file.cpp
  linux/busy_threads.cpp
  linux/child_process.cpp
  linux/file_attributes.cpp
  linux/files.cpp
  linux/memory.cpp
  linux/per_thread.cpp
  linux/privacy.cpp
  linux/process.cpp
  linux/processor.cpp
  linux/signals.cpp
  linux/topology.cpp
  parallel.cpp)
target_link_libraries(clgemm_platform PUBLIC clgemm_bare_platform)
