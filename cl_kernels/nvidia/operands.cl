// A and B as the tensor-core kernels see them. Both are treated alike: `outer` is A's row and B's
// column. c32 has been repacked as a real product, and its sizes are doubled.
//
// TILE_M, TILE_N, TILE_K  a work-group's tile, and how much of k a stage holds, all in reals
// TERMS                   3 if f32 has been split; each term is a matrix of its own
// A_ALONG_K, A_PITCHED, B_ALONG_K, B_PITCHED  the operands' forms

#define ELEMENT_PARTS (DOUBLE ? PARTS : 1)
#define ELEMENT_BYTES (OPERAND_BYTES * ELEMENT_PARTS)
#define DEPTH (TILE_K / ELEMENT_PARTS)

// A stage is the terms of A's tile and then those of B's.
#define A_BYTES (TILE_M * DEPTH * ELEMENT_BYTES)
#define B_BYTES (TILE_N / ELEMENT_PARTS * DEPTH * ELEMENT_BYTES)
#define STAGE_BYTES (TERMS * (A_BYTES + B_BYTES))

// What is known of an operand at compile time.
typedef struct {
  int tile;
  bool along_k, pitched, is_b;
} Form;

#define FORM_A ((Form){TILE_M, A_ALONG_K, A_PITCHED, false})
#define FORM_B ((Form){TILE_N / ELEMENT_PARTS, B_ALONG_K, B_PITCHED, true})

INLINE int place_in_stage(Form form, int term) {
  return form.is_b ? TERMS * A_BYTES + term * B_BYTES : term * A_BYTES;
}

// So many of the problem's steps of k, in elements of the operands as they are here.
INLINE int depth_of(long k) { return k * PARTS / ELEMENT_PARTS; }

INLINE int steps_of(Job job) { return tiles_along(depth_of(job.depth), DEPTH); }

INLINE int first_outer(Form form, Job job) {
  return form.is_b ? job.col * PARTS / ELEMENT_PARTS : job.row;
}

// Strides count bytes.
typedef struct {
  const __global uchar* first;
  int outers;
  long outer_stride, k_stride, term_stride, batch_stride;
} Source;

INLINE Source source_of(Form form, const Problem* problem, const __global uchar* buffer) {
  const View view = form.is_b ? problem->b : problem->a;
  Source source;
  source.first = buffer + view.offset * OPERAND_BYTES;
  source.outers = form.is_b ? problem->n * PARTS / ELEMENT_PARTS : problem->m;
  source.outer_stride = (form.is_b ? view.col_stride : view.row_stride) * OPERAND_BYTES;
  source.k_stride = (form.is_b ? view.row_stride : view.col_stride) * OPERAND_BYTES;
  if (form.pitched && form.along_k) source.k_stride = ELEMENT_BYTES;
  if (form.pitched && !form.along_k) source.outer_stride = ELEMENT_BYTES;
  source.term_stride = source.outers * source.outer_stride;
  source.batch_stride = view.batch_stride * OPERAND_BYTES;
  return source;
}
