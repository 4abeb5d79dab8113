// The steps of GPT-2 that are no matrix product. A work-group of GROUP items takes one row.

#define EACH(i, count) for (int i = get_local_id(0); i < (count); i += GROUP)
#define ROW ((int)get_group_id(0))
#define HEAD_WIDTH (WIDTH / HEADS)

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

kernel void embed(global float* x, global const int* tokens, global const float* words,
                  global const float* positions, int start) {
  EACH (i, WIDTH) {
    x[ROW * WIDTH + i] = words[tokens[ROW] * WIDTH + i] + positions[(start + ROW) * WIDTH + i];
  }
}

kernel void layer_norm(global float* normal, global const float* x, global const float* weight,
                       global const float* bias) {
  local float shared[GROUP];
  x += ROW * WIDTH;
  float sum = 0, squares = 0;
  EACH (i, WIDTH) sum += x[i];
  const float mean = reduce(shared, sum, false) / WIDTH;
  EACH (i, WIDTH) squares += (x[i] - mean) * (x[i] - mean);
  const float scale = rsqrt(reduce(shared, squares, false) / WIDTH + EPSILON);
  EACH (i, WIDTH) normal[ROW * WIDTH + i] = (x[i] - mean) * scale * weight[i] + bias[i];
}

// The caches are (HEADS, POSITIONS, HEAD_WIDTH).
kernel void remember(global float* keys, global float* values, global const float* qkv, int start) {
  qkv += ROW * 3 * WIDTH;
  EACH (i, WIDTH) {
    const int place = (i / HEAD_WIDTH * POSITIONS + start + ROW) * HEAD_WIDTH + i % HEAD_WIDTH;
    keys[place] = qkv[WIDTH + i];
    values[place] = qkv[2 * WIDTH + i];
  }
}

// The scores are (HEADS, count, span). Those of later positions than a row's own become 0.
kernel void causal_softmax(global float* scores, int count, int span, int start) {
  local float shared[GROUP];
  scores += ROW * span;
  const int visible = start + ROW % count + 1;
  float top = -INFINITY, sum = 0;
  EACH (i, visible) top = fmax(top, scores[i]);
  top = reduce(shared, top, true);
  EACH (i, visible) sum += scores[i] = exp(scores[i] - top);
  sum = reduce(shared, sum, false);
  EACH (i, span) scores[i] = i < visible ? scores[i] / sum : 0;
}
