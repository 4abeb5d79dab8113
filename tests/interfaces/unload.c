/* `unload LIBCLGEMM` or `unload HOST_BLAS SYSTEM_BLAS`: loads the library, multiplies, unloads it,
 * and at last exits without releasing anything. */
#include <clgemm/clgemm.h>

#include <dlfcn.h>

#define FIND(name) (__extension__(__typeof__(&(name))) dlsym(library, #name))

enum { m = 4, n = 3, k = 5, b_start = m * k, c_start = b_start + k * n, total = c_start + m * n };

void cblas_sgemm(int, int, int, int, int, int, float, const float*, int, const float*, int, float,
                 float*, int);

static void number(float* matrix, int rows, int cols) {
  for (int row = 0; row < rows; ++row)
    for (int col = 0; col < cols; ++col) matrix[row * cols + col] = (float)(10 * row + col + 11);
}

static void multiply_on_host(void* library, float* all) {
  FIND(cblas_sgemm)(101, 111, 111, m, n, k, 1, all, k, all + b_start, n, 0, all + c_start, n);
  dlclose(library);
}

/* The call is still in the queue when the library is unloaded. */
static void multiply_on_device(void* library, float* all) {
  cl_device_id device = NULL;
  if (FIND(clgemm_select_device)(NULL, &device) != CLGEMM_SUCCESS) return;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, total * sizeof *all, all, NULL);
  static clgemm_handle handles[2], *next = handles; /* In reach, for a checker of leaks. */
  FIND(clgemm_create)(queue, next);

  const clgemm_matrix a = FIND(clgemm_row_major)(buffer, CLGEMM_F32, m, k, 0);
  clgemm_matrix b = FIND(clgemm_row_major)(buffer, CLGEMM_F32, k, n, 0);
  clgemm_matrix c = FIND(clgemm_row_major)(buffer, CLGEMM_F32, m, n, 0);
  b.offset = b_start;
  c.offset = c_start;
  cl_event gate = clCreateUserEvent(context, NULL);
  const clgemm_gemm_options options = {.size = sizeof options, .wait_count = 1, .wait_for = &gate};
  const clgemm_scalar one = {1, 0}, zero = {0, 0};
  FIND(clgemm_gemm)(*next++, one, &a, &b, zero, &c, &options);
  dlclose(library);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, total * sizeof *all, all, 0, NULL, NULL);
}

int main(int argc, char** argv) {
  const int on_host = argc == 3;
  if (argc < 2 || (on_host && dlopen(argv[2], RTLD_NOW) == NULL)) return 1;
  for (int round = 0; round < 2; ++round) {
    void* library = dlopen(argv[1], RTLD_NOW);
    if (library == NULL) return 1;
    float all[total] = {0};
    number(all, m, k);
    number(all + b_start, k, n);
    (on_host ? multiply_on_host : multiply_on_device)(library, all);
    if (all[c_start] != 2115 || all[total - 1] != 7195) return 2;
  }
  return 0;
}
