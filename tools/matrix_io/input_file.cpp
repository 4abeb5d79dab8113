#include "matrix_io/input_file.hpp"

#include "matrix_io/text.hpp"
#include "platform/memory.hpp"

#include <iconv.h>

#include <cerrno>
#include <cstring>
#include <limits>
#include <utility>

namespace clgemm::matrix_io {
namespace {

constexpr std::size_t read_ahead = 1 << 16;
constexpr std::size_t longest_line = 1 << 20;

std::string shape_text(Index rows, Index cols, Index batch) {
  if (batch == 1) return formatted("{} x {}", rows, cols);
  return formatted("{} x {} x {}", batch, rows, cols);
}

}  // namespace

InputFile::InputFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  if (std::filesystem::is_directory(path_, error)) fail("this is a folder, not a file");
  stream_.open(path_, std::ios::binary);
  if (!stream_) fail(std::strerror(errno));
  const auto size = std::filesystem::file_size(path_, error);
  if (!error) bytes_left_ = static_cast<Index>(size);
}

InputFile::InputFile(std::string_view name, std::string_view content)
    : path_(name), buffer_(content), bytes_left_(std::ssize(content)) {
  stream_.setstate(std::ios::eofbit);
}

std::string_view InputFile::peek(std::size_t count) {
  while (buffer_.size() - position_ < count && !stream_.eof()) read_more(count);
  return std::string_view(buffer_).substr(position_, count);
}

void InputFile::read_more(std::size_t count) {
  buffer_.erase(0, std::exchange(position_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(count + read_ahead);
  stream_.read(&buffer_[kept], static_cast<std::streamsize>(buffer_.size() - kept));
  if (stream_.bad()) fail(std::strerror(errno));
  buffer_.resize(kept + stream_.gcount());
}

std::string_view InputFile::take_rest() {
  const Index limit = platform::physical_memory() / 4;
  for (Index size = bytes_left_.value_or(read_ahead); size <= limit; size = 2 * size + 1)
    if (std::ssize(peek(size + 1)) <= size) return take(size);
  fail("the text has more than {} bytes, a quarter of this machine's memory", limit);
}

void InputFile::decode() {
  if (const char* encoding = wide_encoding(peek(read_ahead))) {
    std::string_view bytes = take_rest();
    std::string text = take_as_utf8(bytes, encoding);
    if (!bytes.empty()) fail("the file starts as UTF-16, but is truncated or damaged");
    buffer_ = std::move(text);
    position_ = 0;
    bytes_left_ = std::ssize(buffer_);
  }
  if (peek(byte_order_mark.size()) == byte_order_mark) take(byte_order_mark.size());
}

std::string_view InputFile::take_text() {
  decode();
  return take_rest();
}

std::string_view InputFile::take(std::size_t count) {
  const std::string_view bytes = peek(count);
  position_ += bytes.size();
  if (bytes_left_) *bytes_left_ -= static_cast<Index>(bytes.size());
  return bytes;
}

std::optional<std::string_view> InputFile::next_line() {
  if (peek(1).empty()) return std::nullopt;
  ++line_;
  for (std::size_t window = 128; window <= longest_line; window *= 2) {
    const std::string_view text = peek(window);
    const auto end = std::ranges::find_if(text, is_line_end);
    if (end == text.end() && text.size() == window) continue;
    const std::size_t length = end - text.begin();
    const bool crlf = peek(length + 2).ends_with("\r\n");
    return take(length + (crlf ? 2 : 1)).substr(0, length);
  }
  fail("the line does not end within {} bytes", longest_line);
}

std::string InputFile::at_line(Index line, std::string_view cause) const {
  if (line == 0) return formatted("{}: {}", path_.string(), cause);
  return formatted("{}, line {}: {}", path_.string(), line, cause);
}

const char* wide_encoding(std::string_view start) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) return "UTF-16";
  const std::size_t zero = start.substr(0, 64).find('\0');
  return zero == none ? nullptr : zero % 2 == 1 ? "UTF-16LE" : "UTF-16BE";
}

std::string take_as_utf8(std::string_view& bytes, const char* encoding) {
  std::string text(bytes.size() / 2 * 3, '\0');
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw FileError("this system's iconv cannot read UTF-16; save the file as UTF-8");
  char* from = const_cast<char*>(bytes.data());
  char* to = text.data();
  std::size_t left = bytes.size(), room = text.size();
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  bytes.remove_prefix(bytes.size() - left);
  text.resize(text.size() - room);
  return text;
}

Layout checked_layout(const InputFile& file, Index rows, Index cols, Order order, Index batch) {
  Index room = std::numeric_limits<Index>::max() / size_of(Type::c64);
  // An extent of 0 excuses nothing: the strides are still products of the others.
  for (const Index extent : {rows, cols, batch}) room /= std::max(extent, Index{1});
  if (room == 0) file.fail("the shape {} is too large to index", shape_text(rows, cols, batch));
  return Layout::dense(rows, cols, order, batch);
}

HostMatrix allocate(const InputFile& file, Type type, const Layout& layout) {
  const Index bytes = format_of(type).bytes(layout.end());
  const std::string need =
      formatted("a dense {} matrix of {} needs {} bytes of memory", name_of(type),
                shape_text(layout.rows, layout.cols, layout.batch), bytes);
  if (const Index limit = platform::physical_memory(); bytes > limit)
    file.fail("{}; this machine has {}", need, limit);
  try {
    return {type, layout};
  } catch (const std::bad_alloc&) {
    file.fail("{}, more than this process may have", need);
  }
}

}  // namespace clgemm::matrix_io
