#include "cli/bench/peer.hpp"

#include "cli/flags.hpp"
#include "core/text.hpp"

#include <cctype>

namespace clgemm::cli::bench {

Library::Library(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    loaded_ = platform::SharedLibrary(name);
    if (loaded_) return;
  }
  throw Unavailable(formatted("it is not installed ({})", platform::SharedLibrary::last_failure()));
}

void* Library::find(const std::string& function) const {
  void*& address = found_[function];
  if (address == nullptr) address = loaded_.find(function.c_str());
  if (address == nullptr) throw Unavailable(formatted("it has no {}", function));
  return address;
}

Peer::Peer(std::shared_ptr<Task> task, const Library& library, std::string description)
    : Contender(std::move(task)),
      call_(task_->in_blas_terms()),
      description_(std::move(description)),
      library_(library) {
  call_.arguments["batch"] = call_.batch;
  peers_math_ = F32Math::strict;
}

std::string Peer::blas_name(std::string_view routine) const {
  const Type type = call_.type;
  if (is_integer(type)) throw Unavailable("it has no integer GEMM");
  if (is_16_bit(type)) {
    throw Unavailable(call_.is_gemm() ? "it has no GEMM that sums 16-bit types in f32"
                                      : "it has no routines that compute 16-bit types in f32");
  }
  const char real = is_double(type) ? 'd' : 's';
  const char letter = !is_complex(type) ? real : is_double(type) ? 'z' : 'c';
  if (routine.ends_with("max") || routine.ends_with("min"))
    return formatted("i{}{}", letter, routine.substr(1));
  if (is_complex(type) && (routine == "nrm2" || routine == "asum"))
    return formatted("{}{}{}", real, letter, routine);
  const bool unconjugated = is_complex(type) && (routine == "dot" || routine == "ger");
  return formatted("{}{}{}", letter, routine, unconjugated ? "u" : "");
}

std::string Peer::blas_name() const {
  return blas_name(call_.routine.name.substr(0, call_.routine.name.find("_list")));
}

void Peer::offer(std::string symbol, std::string words, std::string remark,
                 std::optional<int> threads) {
  if (ways_.empty()) library_.find(symbol);
  ways_.push_back({std::move(symbol), std::move(words), std::move(remark), threads});
}

void Peer::offer_each_with(int threads, const std::string& remark) {
  for (const Way& way : std::vector(ways_))
    if (!way.threads) offer(way.symbol, way.words, way.remark + remark, threads);
}

void Peer::use_way(std::size_t way) {
  way_ = way;
  composed_ = false;
  restore();
}

int Peer::prepare(int calls) {
  if (!composed_) compose();
  return Contender::prepare(calls);
}

void Peer::compose() {
  const Names words = split(way().words, ' ');
  calls_ = has(words, "batch") ? 1 : call_.batch;
  function_ = {};
  for (const std::string& word : words) add(word);
  function_.bind(library_.find(way().symbol), returns_);
  composed_ = true;
}

void Peer::enqueue() {
  for (Index entry = 0; entry < calls_; ++entry) take(function_(entry), entry);
}

std::string Peer::detail() const {
  if (call_.is_gemm()) return description_ + way().remark;
  return formatted("{}; {}{}{}", description_, way().symbol, calls_ > 1 ? " for each entry" : "",
                   way().remark);
}

void Peer::add(const std::string& word) {
  const bool array = word.ends_with("[]");
  const BlasCall::Argument& argument = call_.arguments.at(word.substr(0, word.find('[')));
  if (const auto* place = std::get_if<Place>(&argument))
    return array ? add_array(*place) : add_place(*place);
  if (const auto* scalars = std::get_if<Scalars>(&argument))
    return array ? function_.add_array(scalars->type, scalars->values) : add_scalars(*scalars);
  const auto* size = std::get_if<Index>(&argument);
  const int value = size != nullptr ? narrow(*size) : constant(std::get<Cblas>(argument));
  if (array) return function_.add_array(Type::i32, std::vector<Scalar>(call_.batch, value));
  size != nullptr ? add_size(value) : function_.add(value);
}

std::vector<std::size_t> Peer::offsets(const Place& place) const {
  std::vector<std::size_t> all(place.listed.empty() ? calls_ : call_.batch);
  for (Index entry = 0; entry < std::ssize(all); ++entry) all[entry] = place.at(entry);
  return all;
}

std::vector<std::byte*> Peer::addresses(const Place& place, void* memory) const {
  const std::size_t size = size_of(task_->operands[place.operand].host->type);
  std::vector<std::byte*> all;
  for (const std::size_t offset : offsets(place))
    all.push_back(static_cast<std::byte*>(memory) + offset * size);
  return all;
}

int narrow(Index value) {
  if (value > INT_MAX) throw Unavailable("its sizes are 32-bit");
  return static_cast<int>(value);
}

std::string capitalised(std::string name, std::size_t letter) {
  name[letter] = static_cast<char>(std::toupper(name[letter]));
  return name;
}

}  // namespace clgemm::cli::bench
