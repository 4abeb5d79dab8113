/* C = A * B through the C interface: a 2 x 3 matrix times a 3 x 2 one. */
#define CL_TARGET_OPENCL_VERSION 120
#include <clgemm/clgemm.h>

#include <stdio.h>
#include <stdlib.h>

static void check(clgemm_status status) {
  if (status == CLGEMM_SUCCESS) return;
  fprintf(stderr, "%s: %s\n", clgemm_status_name(status), clgemm_last_error()->message);
  exit(EXIT_FAILURE);
}

int main(void) {
  float a[] = {1, 2, 3, 4, 5, 6};
  float b[] = {7, 8, 9, 10, 11, 12};
  float c[4] = {0};

  /* A null queue or buffer, should one of these fail, is reported by the library below. */
  cl_device_id device = NULL;
  check(clgemm_select_device(NULL, &device));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem a_buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof a, a, NULL);
  cl_mem b_buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof b, b, NULL);
  cl_mem c_buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof c, NULL, NULL);

  clgemm_handle blas = NULL;
  check(clgemm_create(queue, &blas));
  const clgemm_matrix a_view = clgemm_row_major(a_buffer, CLGEMM_F32, 2, 3, 0);
  const clgemm_matrix b_view = clgemm_row_major(b_buffer, CLGEMM_F32, 3, 2, 0);
  const clgemm_matrix c_view = clgemm_row_major(c_buffer, CLGEMM_F32, 2, 2, 0);
  cl_event done = NULL;
  const clgemm_gemm_options options = {.size = sizeof options, .done = &done};
  check(clgemm_gemm(blas, clgemm_real(1), &a_view, &b_view, clgemm_real(0), &c_view, &options));

  const cl_int read = clEnqueueReadBuffer(queue, c_buffer, CL_TRUE, 0, sizeof c, c, 1, &done, NULL);
  printf("%g %g\n%g %g\n", c[0], c[1], c[2], c[3]);

  clReleaseEvent(done);
  clgemm_destroy(blas);
  clReleaseMemObject(a_buffer);
  clReleaseMemObject(b_buffer);
  clReleaseMemObject(c_buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return read == CL_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
