/* Multiplies on a device, and has the library's check judge the result. It leaves
 * CL_TARGET_OPENCL_VERSION undefined, as a first program does. */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <clgemm/clgemm.h>

#include <stdio.h>
#include <stdlib.h>

enum { M = 19, N = 23, K = 29 };

static float a[M * K], b[K * N], c[M * N];

static void check(clgemm_status status) {
  if (status == CLGEMM_SUCCESS) return;
  fprintf(stderr, "%s: %s\n", clgemm_status_name(status), clgemm_last_error()->message);
  exit(EXIT_FAILURE);
}

static void multiply(void) {
  cl_device_id device = NULL;
  check(clgemm_select_device(NULL, &device));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem a_buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof a, a, NULL);
  cl_mem b_buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof b, b, NULL);
  cl_mem c_buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof c, NULL, NULL);

  clgemm_handle blas = NULL;
  check(clgemm_create(queue, &blas));
  const clgemm_matrix a_view = clgemm_row_major(a_buffer, CLGEMM_F32, M, K, 0);
  const clgemm_matrix b_view = clgemm_row_major(b_buffer, CLGEMM_F32, K, N, 0);
  const clgemm_matrix c_view = clgemm_row_major(c_buffer, CLGEMM_F32, M, N, 0);
  check(clgemm_gemm(blas, clgemm_real(1), &a_view, &b_view, clgemm_real(0), &c_view, NULL));
  clEnqueueReadBuffer(queue, c_buffer, CL_TRUE, 0, sizeof c, c, 0, NULL, NULL);

  clgemm_destroy(blas);
  clReleaseMemObject(a_buffer);
  clReleaseMemObject(b_buffer);
  clReleaseMemObject(c_buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}

static const char* verdict(void) {
  const clgemm_host_array a_view = clgemm_host_row_major(a, CLGEMM_F32, M, K, 0);
  const clgemm_host_array b_view = clgemm_host_row_major(b, CLGEMM_F32, K, N, 0);
  const clgemm_host_array c_view = clgemm_host_row_major(c, CLGEMM_F32, M, N, 0);
  const clgemm_check_report* report = NULL;
  check(
      clgemm_check_gemm(clgemm_real(1), &a_view, &b_view, clgemm_real(0), &c_view, NULL, &report));
  const char* word = report->right ? "right" : "wrong";
  clgemm_destroy_check_report(report);
  return word;
}

int main(void) {
  for (int i = 0; i < M * K; ++i) a[i] = (float)(i % 17) / 7 - 1;
  for (int i = 0; i < K * N; ++i) b[i] = (float)(i % 13) / 5 - 1;
  multiply();
  printf("product: %s\n", verdict());
  c[N + 1] += 1;
  printf("spoiled: %s\n", verdict());
  return EXIT_SUCCESS;
}
