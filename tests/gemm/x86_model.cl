// Software in the place of the instructions in cl_kernels/cpu/x86.cl, after Intel's manual. It
// comes before the kernel's source.
//
// MODEL_MISPLACED  a fault: two words of a tile's rows have changed places

#define MODELLED

// Its vectors may be wider than those of the processor that runs it.
#pragma clang diagnostic ignored "-Wpsabi"

float model_flush(float x) { return fabs(x) < FLT_MIN ? 0 : x; }

uint model_bf16(uint sum, uint x, uint y) {
  float total = model_flush(as_float(sum));
  for (int shift = 0; shift < 32; shift += 16) {
    const float a = as_float(x << shift & 0xffff0000), b = as_float(y << shift & 0xffff0000);
    total = model_flush(total + model_flush(a) * model_flush(b));
  }
  return as_uint(total);
}

uint model_i16(uint sum, uint x, uint y) {
  return sum + (short)x * (short)y + (short)(x >> 16) * (short)(y >> 16);
}

uint model_i8(uint sum, uint x, uint y, bool x_is_signed) {
  for (int shift = 0; shift < 32; shift += 8)
    sum += (x_is_signed ? (char)(x >> shift) : (uchar)(x >> shift)) * (char)(y >> shift);
  return sum;
}

enum { MODEL_BF16, MODEL_I16, MODEL_U8, MODEL_I8 };
#define MODEL_KIND \
  (!INTEGER ? MODEL_BF16 : UNIT == I16_PAIRS ? MODEL_I16 : UNIT == AMX ? MODEL_I8 : MODEL_U8)

__attribute__((noinline)) void model_add(int kind, int count, uint* sums, const uint* x, int x_step,
                                         const uint* y) {
  for (int i = 0; i < count; ++i, x += x_step) {
    sums[i] = kind == MODEL_BF16  ? model_bf16(sums[i], *x, y[i])
              : kind == MODEL_I16 ? model_i16(sums[i], *x, y[i])
                                  : model_i8(sums[i], *x, y[i], kind == MODEL_I8);
  }
}

#define add_products(sums, x, y)                                                           \
  ({                                                                                       \
    lanes model_sums = sums;                                                               \
    const words model_x = x, model_y = y;                                                  \
    model_add(MODEL_KIND, WIDTH, (uint*)&model_sums, (uint*)&model_x, 1, (uint*)&model_y); \
    model_sums;                                                                            \
  })

uint16 round_both(float16 low, float16 high) {
  ushort both[32] __attribute__((aligned(64)));
  for (int i = 0; i < 32; ++i) {
    const float x = model_flush(i < 16 ? low[i] : high[i - 16]);
    both[i] = x != x ? 0x7fc0 : (as_uint(x) + 0x7fff + (as_uint(x) >> 16 & 1)) >> 16;
  }
  return *(uint16*)both;
}

// ---- AMX ----

typedef struct {
  uint rows[16][16];
} ModelTile;

// A register that nothing has filled holds NaN.
__attribute__((noinline)) void model_fill(ModelTile* tiles, int count, uint word) {
  for (int i = 0; i < 256 * count; ++i) ((uint*)tiles)[i] = word;
}

__attribute__((noinline)) void model_move(ModelTile* tile, size_t at, long pitch, bool stores) {
  for (int r = 0; r < 16; ++r, at += pitch) {
    for (int i = 0; i < 64; ++i) {
      char *inside = (char*)tile->rows[r] + i, *outside = (char*)at + i;
      *(stores ? outside : inside) = *(stores ? inside : outside);
    }
  }
}

__attribute__((noinline)) void model_multiply(int kind, ModelTile* sums, const ModelTile* x,
                                              const ModelTile* y) {
  for (int r = 0; r < 16; ++r) {
    for (int p = 0; p < 16; ++p) {
#ifdef MODEL_MISPLACED
      model_add(kind, 16, sums->rows[r], &x->rows[r][p < 14 ? p : 29 - p], 0, y->rows[p]);
#else
      model_add(kind, 16, sums->rows[r], &x->rows[r][p], 0, y->rows[p]);
#endif
    }
  }
}

#define acquire_tiles()
#define release_tiles()
#define USING_TILES() \
  ModelTile tmm[8];   \
  model_fill(tmm, 8, 0x7fc07fc0)
#define LOAD_TILE(t, from, pitch) model_move(tmm + t, (size_t)(from), pitch, false)
#define STREAM_TILE LOAD_TILE
#define STORE_TILE(t, to, pitch) model_move(tmm + t, (size_t)(to), pitch, true)
#define ZERO_TILE(t) model_fill(tmm + t, 1, 0)
#define MULTIPLY_TILES(sums, x, y) model_multiply(MODEL_KIND, tmm + sums, tmm + x, tmm + y)
