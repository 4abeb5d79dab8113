#pragma once

#include "cli/shell.hpp"

namespace clgemm::test {

/// The variables that put fake_cuda.cpp in the place of CUDA, cuBLAS and cuBLASLt.
inline std::string with_fake_cuda(const Shell& shell) {
  for (const char* name : {"libcuda.so.1", "libcublas.so.13", "libcublasLt.so.13"})
    std::filesystem::create_symlink(CLGEMM_FAKE_CUDA, shell.folder / name);
  return "LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH FAKE_CUDA_NAME=" +
         shell.json("kernel -m 1 -n 1 -k 1")["device"]["name"].dump();
}

}  // namespace clgemm::test
