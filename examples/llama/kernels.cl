// The steps of a Llama that are no matrix product. A work-group of GROUP items takes one row.

#define EACH(i, count) for (int i = get_local_id(0); i < (count); i += GROUP)
#define ROW ((int)get_group_id(0))
#define COUNT ((int)get_num_groups(0))
#define PAIRS (HEAD_WIDTH / 2)

// The sum of the group's values, or the largest of them.
float reduce(local float* shared, float value, bool largest) {
  const int self = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  shared[self] = value;
  for (int step = GROUP / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (self < step) {
      const float other = shared[self + step];
      shared[self] = largest ? fmax(shared[self], other) : shared[self] + other;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return shared[0];
}

kernel void normalize_rows(global float* normal, global const float* x,
                           global const float* weight) {
  local float shared[GROUP];
  x += ROW * WIDTH;
  float squares = 0;
  EACH (i, WIDTH) squares += x[i] * x[i];
  const float scale = rsqrt(reduce(shared, squares, false) / WIDTH + EPSILON);
  EACH (i, WIDTH) normal[ROW * WIDTH + i] = x[i] * scale * weight[i];
}

float2 turned(float2 pair, float2 cos_sin) {
  return pair * cos_sin.x + (float2)(-pair.y, pair.x) * cos_sin.y;
}

// Turns the queries and keys by their position, and sorts all three by head, in pairs of elements.
// The queries become (HEADS, count, PAIRS), and the caches are (KV_HEADS, POSITIONS, PAIRS).
kernel void remember(global float2* queries, global float2* keys, global float2* values,
                     global const float2* qkv, global const float2* turns, int start) {
  qkv += ROW * (HEADS + 2 * KV_HEADS) * PAIRS;
  turns += (start + ROW) * PAIRS;
  EACH (i, HEADS * PAIRS)
    queries[(i / PAIRS * COUNT + ROW) * PAIRS + i % PAIRS] = turned(qkv[i], turns[i % PAIRS]);
  EACH (i, KV_HEADS * PAIRS) {
    const int place = (i / PAIRS * POSITIONS + start + ROW) * PAIRS + i % PAIRS;
    keys[place] = turned(qkv[HEADS * PAIRS + i], turns[i % PAIRS]);
    values[place] = qkv[(HEADS + KV_HEADS) * PAIRS + i];
  }
}

// The scores are (HEADS, count, span). Those of later positions than a row's own become 0.
kernel void causal_softmax(global float* scores, int count, int span, int start) {
  local float shared[GROUP];
  scores += (long)ROW * span;
  const int visible = start + ROW % count + 1;
  float top = -INFINITY, sum = 0;
  EACH (i, visible) top = fmax(top, scores[i]);
  top = reduce(shared, top, true);
  EACH (i, visible) sum += scores[i] = exp(scores[i] - top);
  sum = reduce(shared, sum, false);
  EACH (i, span) scores[i] = i < visible ? scores[i] / sum : 0;
}
