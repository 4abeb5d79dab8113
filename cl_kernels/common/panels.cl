// Prepared weights in panels: src/core/panels.hpp describes them.

#define PANEL_LINES 16

// Where element p of a line is, from the start of its matrix, for elements of so many bytes.
INLINE long in_panels(long line, long line_stride, long p, int bytes) {
  const int in_word = bytes < 4 ? 4 / bytes - 1 : 0;
  return (line & -PANEL_LINES) * line_stride + (p & ~in_word) * PANEL_LINES +
         (line & (PANEL_LINES - 1)) * (in_word + 1) + (p & in_word);
}
