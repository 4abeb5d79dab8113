// Strict f32 on NVIDIA's GPUs from sm_80 on. A multiply-add takes a whole turn of the scheduler, so
// every other instruction counts: operands reach local memory without passing through registers,
// and one barrier serves a stage. Each span of k is summed in order.
//
// TILE_M, TILE_N, TILE_K  a work-group's tile of C, and the steps of k in a stage
// ITEM_M, ITEM_N          a work-item's share of that tile, in runs that are spread out over it
// LANES_M, LANES_N        a warp's shape
// STAGES                  the length of the ring
// CHUNK                   the steps that are unrolled; more would outgrow the instruction cache
// A_KEPT, B_KEPT          whether the operand stays along k in local memory

// The longer side of the item, or the kept operand, goes in the outer loop.
#define BY_COLUMNS (B_KEPT || (!A_KEPT && ITEM_N > ITEM_M))

INLINE int spread_out(int i, int spacing) { return i / RUN * spacing * RUN + i % RUN; }

// An item's elements of an operand at step p, into [p][lines]. A kept one gives four steps at once.
INLINE void read_step(real* to, const __local uchar* from, bool kept, int tile, int lines,
                      int spacing, int p) {
  EACH (line, lines) {
    if ((kept ? p : line) % RUN != 0) continue;
    const int place = place_in_stage(kept, tile, spread_out(line, spacing), p);
    const lanes run = *(const __local lanes*)(from + place);
    const int at = p * lines + line, apart = kept ? lines : 1;
    to[at] = run.x, to[at + apart] = run.y, to[at + 2 * apart] = run.z, to[at + 3 * apart] = run.w;
  }
}

// Registers come from two banks, one at a time from each. So the order zigzags, and every
// multiply-add reuses a factor of the one before.
INLINE void multiply(Sums sums, const real* a, const real* b) {
  const int length = BY_COLUMNS ? ITEM_M : ITEM_N;
  EACH (line, BY_COLUMNS ? ITEM_N : ITEM_M) {
    EACH (turn, length) {
      const int along = line % 2 == 0 ? turn : length - 1 - turn;
      const int i = BY_COLUMNS ? along : line, j = BY_COLUMNS ? line : along;
      sums[i][j] = fma(a[i], b[j], sums[i][j]);
    }
  }
}

// Reads of local memory queue behind copies, so those start where the next steps are already read.
INLINE void multiply_chunk(Sums sums, const __local uchar* from_a, const __local uchar* from_b,
                           Copier* copier_a, Copier* copier_b) {
  real a[CHUNK * ITEM_M], b[CHUNK * ITEM_N];
  EACH (p, CHUNK) {
    if (!BY_COLUMNS) read_step(a, from_a, A_KEPT, TILE_M, ITEM_M, LANES_M, p);
    read_step(b, from_b, B_KEPT, TILE_N, ITEM_N, LANES_N, p);
    if (BY_COLUMNS) read_step(a, from_a, A_KEPT, TILE_M, ITEM_M, LANES_M, p);
    if (p == CHUNK / 4) copy_part(copier_a, 0);
    if (p == CHUNK * 3 / 4) copy_part(copier_b, 0);
    multiply(sums, a + p * ITEM_M, b + p * ITEM_N);
  }
}

// A band is a run of the item's rows. The statement is for each of its runs that is inside C.
#define ACROSS (ITEM_N / RUN)
#define IN_BAND(statement)                                               \
  EACH (r, RUN * ACROSS) {                                               \
    const int down = row + r / ACROSS, col = r % ACROSS * LANES_N * RUN; \
    if (down < rows && col < cols) statement;                            \
  }

// The band from `row` on. C has `rows` and `cols` from its first element on. The stages of the
// epilogue take the whole band, so that its reads are in flight together.
INLINE void write_band(const Epilogue* to, const real* sums, int row, int rows, int cols) {
  lanes x[RUN * ACROSS];
  output_lanes old[RUN * ACROSS];
  EACH (r, RUN * ACROSS) x[r] = 0, old[r] = 0;
  if (HAS_BIAS) IN_BAND(x[r] = bias_value(to, load_bias(to, down, col, cols - col)));
  if (reads_c(to)) {
    IN_BAND(old[r] = load_c(to, down, col, cols - col));
    EACH (r, RUN * ACROSS) x[r] = with_c(to, x[r], old[r]);
  }
  IN_BAND(store_run(to, down, col, cols - col,
                    after_c(to, down, col, cols - col, vload4(r, sums), x[r], true)));
}

KERNEL_IN_GROUPS(ITEMS, 1)
void gemm(Problem problem, const __global input_t* restrict a, const __global input_t* restrict b,
          __global output_t* c, const __global bias_t* bias, __global uint* scratch EXTRA_BUFFERS) {
  __local lanes ring[STAGES * STAGE_BYTES / sizeof(lanes)];
  FIND_EXTRAS(problem);
  const Job job = own_job(&problem);
  if (is_void(&job)) return;
  a += listed_a(&problem, bias, job.entry), b += listed_b(&problem, bias, job.entry);

  // The tail of k goes first, after `lead` steps of zeros. Whole chunks of those are left out.
  const int lead = -(int)job.depth & (TILE_K - 1);
  int left = (job.depth + lead) / TILE_K, chunk = lead / CHUNK;
  Copier copier_a =
      copier_of(side_of(true, &problem, a, b, &job), A_KEPT, TILE_M, address_of(ring), lead);
  Copier copier_b = copier_of(side_of(false, &problem, a, b, &job), B_KEPT, TILE_N,
                              address_of(ring) + B_IN_STAGE, lead);
  fill_ring(&copier_a, &copier_b, left, lead);

  // Lanes zigzag over their warp's tile, so that neighbours read the same local words.
  const uint id = get_local_id(0), warp = id / 32, lane = id % 32;
  const int warps_n = TILE_N / (ITEM_N * LANES_N), pair = LANES_M > 1 ? 2 : 1;
  const int row =
      warp / warps_n * LANES_M * ITEM_M + (lane / (pair * LANES_N) * pair + lane % pair) * RUN;
  const int col = warp % warps_n * LANES_N * ITEM_N + lane / pair % LANES_N * RUN;
  const __local uchar* own_a = (__local uchar*)ring + place_in_stage(A_KEPT, TILE_M, row, 0);
  const __local uchar* own_b =
      (__local uchar*)ring + B_IN_STAGE + place_in_stage(B_KEPT, TILE_N, col, 0);
  const int chunk_a = place_in_stage(A_KEPT, TILE_M, 0, CHUNK);
  const int chunk_b = place_in_stage(B_KEPT, TILE_N, 0, CHUNK);

  Sums sums;
  clear(sums);
  int stage = 0;
#pragma unroll 1
  do {
    AWAIT_COPY_GROUPS_BUT(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    const __local uchar* from_a = own_a + stage + chunk * chunk_a;
    const __local uchar* from_b = own_b + stage + chunk * chunk_b;
#pragma unroll 1
    do {
      multiply_chunk(sums, from_a, from_b, &copier_a, &copier_b);
      from_a += chunk_a, from_b += chunk_b;
    } while (CHUNKS > 1 && ++chunk < CHUNKS);
    close_stage(&copier_a, &copier_b, stage, left > STAGES);
    chunk = 0;
    stage = stage == (STAGES - 1) * STAGE_BYTES ? 0 : stage + STAGE_BYTES;
  } while (--left > 0);
  AWAIT_COPY_GROUPS_BUT(0);

  if (is_cut(&job)) {
    const Destination to = destination_at(&problem, c, bias, scratch, &job, row, col);
    deliver_sums(&to, sums, job.rows - row, job.cols - col, LANES_M, LANES_N);
  } else {
    const Epilogue to = epilogue_at(&problem, c, bias, job.entry, job.row + row, job.col + col);
    EACH (band, ITEM_M / RUN)
      write_band(&to, &sums[0][0] + band * RUN * ITEM_N, band * LANES_M * RUN, job.rows - row,
                 job.cols - col);
  }
}
