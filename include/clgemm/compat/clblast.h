// CLBlast's C++ interface, as libclgemm's libclblast.so provides it. See docs/switching.md.
#ifndef CLBLAST_CLBLAST_H_
#define CLBLAST_CLBLAST_H_

#include "clblast_tables.h"

#include <cstdlib>
#include <string>
#include <unordered_map>

namespace clblast {

// clang-format off
enum class StatusCode { CLBLAST_STATUSES(k) };
enum class Layout { kRowMajor = 101, kColMajor };
enum class Transpose { kNo = 111, kYes, kConjugate };
enum class Triangle { kUpper = 121, kLower };
enum class Diagonal { kNonUnit = 131, kUnit };
enum class Side { kLeft = 141, kRight };
enum class KernelMode { kCrossCorrelation = 151, kConvolution };
enum class Precision {
  kAny = -1, kHalf = 16, kSingle = 32, kDouble = 64, kComplexSingle = 3232, kComplexDouble = 6464
};

// T is float, double, std::complex of either, or cl_half.
#define CLBLAST_ENUM(name) name
#define CLBLAST_FUNCTION(P, T, Name, name, ...) \
  StatusCode Name(__VA_ARGS__, cl_command_queue* queue, cl_event* event = nullptr);
#define CLBLAST_DECLARE(...) template <typename T> CLBLAST_FUNCTION(__VA_ARGS__)
CLBLAST_FOR_ALL(CLBLAST_DECLARE, _, _, T)
CLBLAST_FOR_ALL_BUT_HALF(CLBLAST_DECLARE, _, T)
CLBLAST_FOR_REAL(CLBLAST_DECLARE, _, T)
CLBLAST_FOR_REAL_BUT_HALF(CLBLAST_DECLARE, _, T)
CLBLAST_FOR_COMPLEX(CLBLAST_DECLARE, _, T)
CLBLAST_FOR_COMPLEX_BY_PART(CLBLAST_DECLARE, _, T)
template <typename T, typename U> CLBLAST_HER2K(CLBLAST_FUNCTION, _, T, U)

// The temporary buffer is not used.
template <typename T>
StatusCode Gemm(CLBLAST_PRODUCT, CLBLAST_MM(T, T), cl_command_queue* queue,
                cl_event* event = nullptr, cl_mem temp_buffer = nullptr);
template <typename T>
StatusCode GemmTempBufferSize(CLBLAST_TEMP_SIZE, size_t& temp_buffer_size);
#undef CLBLAST_DECLARE
#undef CLBLAST_FUNCTION
#undef CLBLAST_ENUM

/// Lets go of every queue, context and program that calls have left behind.
StatusCode ClearCache();

// The rest check their arguments, and have no effect on what runs.
StatusCode FillCache(cl_device_id device);
StatusCode RetrieveParameters(cl_device_id device, const std::string& kernel_name,
                              Precision precision,
                              std::unordered_map<std::string, size_t>& parameters);
StatusCode OverrideParameters(cl_device_id device, const std::string& kernel_name,
                              Precision precision,
                              const std::unordered_map<std::string, size_t>& parameters);

#define CLBLAST_DECLARE(Kernel, ...) \
  template <typename T> \
  StatusCode Tune##Kernel(cl_command_queue* queue, __VA_ARGS__, double fraction, \
                          std::unordered_map<std::string, size_t>& parameters);
CLBLAST_TUNERS(CLBLAST_DECLARE)
#undef CLBLAST_DECLARE
// clang-format on

}  // namespace clblast

#endif  // CLBLAST_CLBLAST_H_
