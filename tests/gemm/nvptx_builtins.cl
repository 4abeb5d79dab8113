// Enough of OpenCL's built-in functions for plain clang to turn the tensor-core kernels into PTX.
// The code is only ever assembled, so the transcendental functions need not be right.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define get_local_id(axis) ((size_t)(uint)__nvvm_read_ptx_sreg_tid_x())
#define get_group_id(axis) ((size_t)(uint)__nvvm_read_ptx_sreg_ctaid_x())
#define get_num_groups(axis) ((size_t)(uint)__nvvm_read_ptx_sreg_nctaid_x())
#define get_global_id(axis) (get_group_id(axis) * 128 + get_local_id(axis))
#define get_global_size(axis) (get_num_groups(axis) * 128)
#define get_global_offset(axis) 0
#define barrier(flags) __syncthreads()
#define atomic_max(at, x) __sync_fetch_and_umax(at, x)

#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define clamp(x, low, high) min(max(x, low), high)
#define clz __builtin_clzl
#define upsample(high, low) ((ulong)(high) << 32 | (low))
#define fma(a, b, c) ((a) * (b) + (c))
#define fmin(x, limit) ((x) < (limit) ? (x) : (limit))
#define fabs __builtin_elementwise_abs
#define exp(x) (x)
#define erfc(x) (x)

#define convert_int2(x) __builtin_convertvector(x, int2)
#define convert_uint2(x) __builtin_convertvector(x, uint2)
#define convert_ushort2(x) __builtin_convertvector(x, ushort2)
#define convert_float2(x) __builtin_convertvector(x, float2)
#define convert_double2(x) __builtin_convertvector(x, double2)
#define vload_half2(index, at) convert_float2(*(const ushort2*)(at))
#define vstore_half2(x, index, at) (*(ushort2*)(at) = convert_ushort2(x))
#define vstore2(pair, index, at) ((at)[0] = (pair).x, (at)[1] = (pair).y)

#define convert_uint4(x) __builtin_convertvector(x, uint4)
#define convert_ushort4(x) __builtin_convertvector(x, ushort4)
#define convert_int4(x) __builtin_convertvector(x, int4)
#define convert_float4(x) __builtin_convertvector(x, float4)
#define vload_half(index, at) ((float)*(const ushort*)(size_t)(at))
#define vload_half4(index, at) convert_float4(*(const ushort4*)(at))
#define vstore_half4(x, index, at) (*(ushort4*)(at) = convert_ushort4(x))
#define vstore4(run, index, at) \
  for (int lane = 0; lane < 4; ++lane) (at)[4 * (index) + lane] = (run)[lane]

#define BUILT_IN static inline __attribute__((overloadable, always_inline))
#define LOADS_FROM(space, type)                                                     \
  BUILT_IN type##2 load_2(const space type* at) { return (type##2)(at[0], at[1]); } \
  BUILT_IN type##4 load_4(const space type* at) { return (type##4)(load_2(at), load_2(at + 2)); }
#define LOADS(type) LOADS_FROM(__global, type) LOADS_FROM(__private, type) LOADS_FROM(__local, type)
LOADS(char)
LOADS(uchar)
LOADS(ushort)
LOADS(uint)
LOADS(float)
LOADS(double)
#define vload2(index, at) load_2((at) + 2 * (index))
#define vload4(index, at) load_4((at) + 4 * (index))
#define vload8(index, at) (ushort8)(vload4(2 * (index), at), vload4(2 * (index) + 1, at))
