#include "matrix_io/line_scanner.hpp"

#include "matrix_io/text.hpp"

#include <algorithm>
#include <utility>

namespace clgemm::matrix_io {

bool LineScanner::next_line() {
  for (window_ = {}; !reaches_end_; window_ = {}) slide();
  file_.take(std::exchange(peeked_, 0));
  if (within_line_) file_.take(file_.peek(2) == "\r\n" ? 2 : 1);
  within_line_ = !file_.peek(1).empty();
  if (!within_line_) return false;
  ++line_;
  slide();
  return true;
}

void LineScanner::skip_blanks(char separator) {
  const auto is_padding = [&](char c) { return c == ' ' || (is_blank(c) && c != separator); };
  for (std::size_t count = horizon; count == horizon; skip(count)) {
    const std::string_view text = rest();
    count = std::ranges::find_if_not(text, is_padding) - text.begin();
  }
}

void LineScanner::slide() {
  constexpr std::size_t window_size = 16 * horizon;
  file_.take(peeked_ - window_.size());
  const std::string_view text = file_.peek(window_size);
  peeked_ = std::ranges::find_if(text, is_line_end) - text.begin();
  reaches_end_ = peeked_ < window_size;
  lacks_line_end_ = reaches_end_ && peeked_ == text.size();
  window_ = text.substr(0, peeked_);
}

}  // namespace clgemm::matrix_io
