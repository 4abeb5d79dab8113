// Ranges of rows or columns.

typedef struct {
  long first, end;
} Range;

INLINE Range range(long first, long end) {
  const Range made = {first, end};
  return made;
}

INLINE Range overlap(Range a, Range b) { return range(max(a.first, b.first), min(a.end, b.end)); }
INLINE long size_of(Range a) { return max(a.end - a.first, 0L); }

INLINE Range piece_of(Range whole, long index, long size) {
  return overlap(whole, range(whole.first + index * size, whole.first + (index + 1) * size));
}
