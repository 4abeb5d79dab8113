/* <clgemm/check.h> as a C99 program sees it. */
#include <clgemm/check.h>

#include <stdio.h>
#include <string.h>

#ifdef CL_SUCCESS
#error "<clgemm/check.h> must not need OpenCL"
#endif

static int failures = 0;

static void expect(int holds, const char* claim) {
  if (!holds) printf("not true: %s (last error: %s)\n", claim, clgemm_last_error()->message);
  failures += !holds;
}
#define EXPECT(claim) expect(claim, #claim)

static int refused(clgemm_status status, const char* message) {
  return status == CLGEMM_INVALID_ARGUMENT && strstr(clgemm_last_error()->message, message) != NULL;
}

int main(void) {
  const float a_data[] = {1, 2, 3, 4, 5, 6}, b_data[] = {7, 9, 11, 8, 10, 12};
  float c_data[4] = {0};
  const clgemm_host_array a = clgemm_host_row_major(a_data, CLGEMM_F32, 2, 3, 0);
  const clgemm_host_array b = clgemm_host_col_major(b_data, CLGEMM_F32, 3, 2, 0);
  const clgemm_host_array c = clgemm_host_row_major(c_data, CLGEMM_F32, 2, 2, 0);
  const clgemm_host_array turned = clgemm_host_transposed(c);
  const clgemm_scalar one = clgemm_real(1), zero = clgemm_real(0);
  const clgemm_check_report* report = NULL;
  clgemm_check_options options = {0};

  EXPECT(clgemm_reference_gemm(one, &a, &b, zero, &c, NULL) == CLGEMM_SUCCESS);
  EXPECT(c_data[0] == 58 && c_data[1] == 64 && c_data[2] == 139 && c_data[3] == 154);

  if (clgemm_compare_gemm(one, &a, &b, zero, &c, NULL, &report) != CLGEMM_SUCCESS) return 1;
  EXPECT(report->right && report->rows == 2 && report->mismatch_count == 0);
  clgemm_destroy_check_report(report);

  if (clgemm_check_gemm(one, &a, &b, zero, &turned, NULL, &report) != CLGEMM_SUCCESS) return 1;
  EXPECT(!report->right && report->wrong == 2 && report->mismatch_count == 2);
  EXPECT(report->mismatches[0].got.real == 139 && report->mismatches[0].expected.real == 64);
  EXPECT(report->cause_count > 0 && strstr(report->json, report->causes[0].name) != NULL);
  clgemm_destroy_check_report(report);

  EXPECT(refused(clgemm_check_gemm(one, &a, NULL, zero, &c, NULL, &report), "B: the view is null"));
  EXPECT(report == NULL);
  clgemm_destroy_check_report(report);
  EXPECT(refused(clgemm_check_gemm(one, &a, &b, zero, &c, NULL, NULL), "report is null"));
  EXPECT(refused(clgemm_reference_gemm(one, &a, &b, zero, &c, &options),
                 "sizeof(clgemm_check_options)"));
  options.size = sizeof options;
  EXPECT(clgemm_reference_gemm(one, &a, &b, one, &c, &options) == CLGEMM_SUCCESS &&
         c_data[0] == 116);
  return failures;
}
