// Preloaded, this has the library refuse the tiled family whenever it is forced.
#include <clgemm/clgemm.h>
#include <dlfcn.h>

#include <string_view>

namespace {

clgemm_gemm_options spoiled(clgemm_gemm_options options) {
  if (options.plan != nullptr && std::string_view(options.plan).starts_with("tiled"))
    options.plan = "tiled:tile_k=3";
  return options;
}

}  // namespace

clgemm_status clgemm_gemm(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                          const clgemm_matrix* b, clgemm_scalar beta, const clgemm_matrix* c,
                          const clgemm_gemm_options* options) {
  static const auto real = reinterpret_cast<decltype(&clgemm_gemm)>(dlsym(RTLD_NEXT, __func__));
  const clgemm_gemm_options other = spoiled(*options);
  return real(handle, alpha, a, b, beta, c, &other);
}

clgemm_status clgemm_explain_gemm(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                                  const clgemm_matrix* b, clgemm_scalar beta,
                                  const clgemm_matrix* c, const clgemm_gemm_options* options,
                                  const char** json) {
  static const auto real =
      reinterpret_cast<decltype(&clgemm_explain_gemm)>(dlsym(RTLD_NEXT, __func__));
  const clgemm_gemm_options other = spoiled(*options);
  return real(handle, alpha, a, b, beta, c, &other, json);
}
