// The sums of a block of rows, in a GPU's work-group. Each run of rows has a team. Neighbouring
// work-items read neighbouring runs of memory: for dots they are of one team, for axpys not.

INLINE void fetch_axpy(input_lanes* run, output_lanes* factor, Walk* walk, int count,
                       const Product* product) {
  *run = input_run(walk->a, A_STEP(product->down.view.row_stride), count);
  *factor = read_output(walk->x, PARTS, 1);
  advance(walk);
}

INLINE void use_axpy(lanes* sums, input_lanes run, lanes factor) {
  *sums = times(repeated(first_of(factor)), widen_input(run), *sums);
}

// A member's part of the sums of up to RUN rows.
INLINE lanes take_axpys(const Factors* in, Range rows, Range cols, Team team) {
  const Region* const part = &in->product->down;
  const Range shared = overlap(cols, stored_by_all(part, rows));
  Walk walk = walk_from(in, part, rows.first, shared.first + team.member, team.size);
  lanes sums = 0;
  input_lanes runs[AXPYS_DEPTH];
  output_lanes factors[AXPYS_DEPTH];
  REPEAT(turns_of(team, size_of(shared)), AXPYS_DEPTH,
         fetch_axpy(&runs[slot], &factors[slot], &walk, size_of(rows), in->product),
         use_axpy(&sums, runs[slot], factors_for(part, factors[slot], in->product)));
  element each[RUN];
  take_apart(conjugate_if(part->view.conjugate, sums), each);
  add_rests(each, in, part, rows, cols, shared, team);
  return run_of(each);
}

INLINE void sum_block(__local lanes* sums, const Factors* in, Range rows, Range cols) {
  const int teams = in->product->block / RUN, size = ITEMS / teams;
#if DOTS
  const Team in_a_row = {ITEM & (size - 1), size};
  const Range bunch = piece_of(rows, ITEM / size, RUN);
  element dots[RUN];
  take_apart(0, dots);
  if (size_of(bunch) > 0) take_dots(dots, in, bunch, cols, in_a_row);
  sums[in_a_row.member * teams + ITEM / size] = run_of(dots);
#endif
#if AXPYS
  const Team spread = {ITEM / teams, size};
  const Range run = piece_of(rows, ITEM & (teams - 1), RUN);
  lanes axpys = 0;
  if (size_of(run) > 0) axpys = take_axpys(in, run, cols, spread);
#if DOTS
  barrier(CLK_LOCAL_MEM_FENCE);
  axpys += sums[ITEM];
#endif
  sums[ITEM] = axpys;
#endif
  add_up_teams(sums, teams);
}
