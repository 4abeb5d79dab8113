#include "matrix_io/input_file.hpp"

#include "core/text.hpp"
#include "matrix_io/matrix_io.hpp"
#include "matrix_io/text.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

namespace clgemm::matrix_io {
namespace {

constexpr std::size_t read_ahead = 1 << 16;
constexpr std::size_t longest_line = 1 << 20;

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
  if (decoder_) decode_from(kept);
}

void InputFile::decode_utf16(std::endian order) {
  decoder_.emplace(order);
  bytes_left_.reset();
  decode_from(position_);
}

void InputFile::decode_from(std::size_t start) {
  const auto text = decoder_->decode(std::string_view(buffer_).substr(start));
  if (!text) fail_at(0, "the file starts as UTF-16, but holds bytes that are not");
  if (stream_.eof() && decoder_->is_within_character())
    fail_at(0, "the file is truncated: it ends within a UTF-16 character");
  buffer_.resize(start);
  buffer_ += *text;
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
  fail(formatted("the line does not end within {} bytes", longest_line));
}

void InputFile::fail_at(Index line, std::string_view cause) const {
  if (line == 0) throw FileError(formatted("{}: {}", path_.string(), cause));
  throw FileError(formatted("{}, line {}: {}", path_.string(), line, cause));
}

}  // namespace clgemm::matrix_io
