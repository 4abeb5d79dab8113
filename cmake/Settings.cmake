# Compiler settings that all of the project's own targets share.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD OFF) # Unity.cmake knows which files may be joined.
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  # Designated initialisers leave members out on purpose.
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
else()
  # Whatever the parent chose for its own code, ours needs NaN and exported functions.
  add_compile_options(-fno-fast-math -fvisibility=default)
endif()

if(NOT BUILD_SHARED_LIBS)
  # StaticLibrary.cmake can hide only ordinary symbols, and only in machine code.
  add_compile_options(-fno-lto $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  add_compile_options(-Wno-restrict) # GCC 12 raises it falsely inside std::string.
endif()
if(CLGEMM_WERROR)
  add_compile_options(-Werror)
endif()
if(CLGEMM_FUZZ)
  set(CLGEMM_SANITIZE address)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(CLGEMM_SANITIZE)
  if(NOT CLGEMM_SANITIZE MATCHES "^(address|thread)$")
    message(FATAL_ERROR "CLGEMM_SANITIZE is ${CLGEMM_SANITIZE}, but must be address or thread.")
  endif()
  string(REPLACE address address,undefined sanitizers -fsanitize=${CLGEMM_SANITIZE})
  add_compile_options(${sanitizers} -fno-sanitize-recover=all -O1 -g1 -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # dlopen() is then called from the sanitizer's library, which an RPATH reaches and a RUNPATH not.
  add_link_options(${sanitizers} LINKER:--disable-new-dtags)
endif()
