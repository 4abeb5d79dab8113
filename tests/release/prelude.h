/* The names that the manual's fragments of C take for granted. */
#include <clgemm/blas.h>

#include <stdio.h>

extern cl_command_queue queue;
extern cl_mem a_buffer, b_buffer, c_buffer;
extern int64_t m, n, k;
