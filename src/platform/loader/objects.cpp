#include "platform/loader/objects.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unwind.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace clgemm::platform::loader {
namespace {

/// The dynamic linker does not release the lock on its list in a forked child, so a fork waits for
/// this one.
pthread_mutex_t walking = PTHREAD_MUTEX_INITIALIZER;
void start_walk() { pthread_mutex_lock(&walking); }
void end_walk() { pthread_mutex_unlock(&walking); }
[[maybe_unused]] const int watching_forks = pthread_atfork(start_walk, end_walk, end_walk);

/// Until `visit` returns true. Meanwhile, no object joins or leaves the list.
void walk(FunctionRef<bool(const dl_phdr_info&)> visit) {
  start_walk();
  dl_iterate_phdr([](dl_phdr_info* info, std::size_t,
                     void* lent) -> int { return (*static_cast<decltype(visit)*>(lent))(*info); },
                  &visit);
  end_walk();
}

const Object* program() {
  static constinit std::atomic<const Object*> first;
  if (first == nullptr) first = &Library("").object();
  return first;
}

const ElfW(Dyn) * entry_of(const Object& object, ElfW(Sxword) tag) {
  for (const ElfW(Dyn)* entry = object.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry;
  }
  return nullptr;
}

/// The dynamic linker adds the object's base to some entries, and not to others.
template <class Row>
const Row* table_of(const Object& object, ElfW(Sxword) tag) {
  const ElfW(Dyn)* entry = entry_of(object, tag);
  if (entry == nullptr) return nullptr;
  const ElfW(Addr) place = entry->d_un.d_ptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const Row*>(place < object.l_addr ? object.l_addr + place : place);
}

const char* text_at(const Object& object, std::size_t offset) {
  return table_of<char>(object, DT_STRTAB) + offset;
}

/// The records of versions are chained by offsets in bytes, of which 0 ends the chain.
template <class Record>
const Record* follow(const void* from, std::size_t offset) {
  return offset == 0 ? nullptr
                     : reinterpret_cast<const Record*>(static_cast<const char*>(from) + offset);
}

const char* version_of(const Object& object, std::size_t symbol) {
  const auto* numbers = table_of<ElfW(Versym)>(object, DT_VERSYM);
  for (const auto* file = table_of<ElfW(Verneed)>(object, DT_VERNEED); file != nullptr;
       file = follow<ElfW(Verneed)>(file, file->vn_next)) {
    for (const auto* version = follow<ElfW(Vernaux)>(file, file->vn_aux); version != nullptr;
         version = follow<ElfW(Vernaux)>(version, version->vna_next)) {
      if (version->vna_other == numbers[symbol]) return text_at(object, version->vna_name);
    }
  }
  return nullptr;
}

bool answers_to(const Object& object, const char* name) {
  const ElfW(Dyn)* soname = entry_of(object, DT_SONAME);
  const char* own =
      soname != nullptr ? text_at(object, soname->d_un.d_val) : basename(object.l_name);
  return std::strcmp(own, name) == 0 || std::strcmp(object.l_name, name) == 0;
}

/// Of several objects with one name, the first is meant.
bool is_meant_by(const char* name, const Object& object) {
  if (!answers_to(object, name)) return false;
  for (const Object* other = object.l_prev; other != nullptr; other = other->l_prev) {
    if (answers_to(*other, name)) return false;
  }
  return true;
}

/// A library without versions serves an import that has one.
void* find_symbol(void* handle, const char* symbol, const char* version) {
  void* first = dlsym(handle, symbol);
  const Object* home = version == nullptr ? nullptr : object_at(first);
  if (home == nullptr || entry_of(*home, DT_VERDEF) == nullptr) return first;
  return dlvsym(handle, symbol, version);
}

}  // namespace

const char* file_of(const Object& object) { return object.l_name; }

#ifdef DLFO_STRUCT_HAS_EH_DBASE  // It comes with _dl_find_object().

Place place_of(const void* address) {
  dl_find_object found;
  if (_dl_find_object(const_cast<void*>(address), &found) != 0) return {};
  const Object* object = found.dlfo_link_map;
  if (object->l_prev == nullptr) return {object, 1};  // The program stays.

  // The first kilobyte has the sizes of the segments, and the build's ID.
  const auto* start = static_cast<const std::uint64_t*>(found.dlfo_map_start);
  std::uint64_t hash = reinterpret_cast<std::uintptr_t>(start), word = 0;
#pragma GCC unroll 128
  for (int i = 0; i < 128; ++i) hash += start[i];

  const char *name = object->l_name, *end = name + std::strlen(name);
  for (; end - name >= 8; name += 8) {
    std::memcpy(&word, name, 8);
    hash = hash_with(hash, word);
  }
  for (; name < end; ++name) word = word << 8 | static_cast<unsigned char>(*name);
  return {object, hash_with(hash, word)};
}

#else

Place place_of(const void* address) {
  Place place{program()};
  walk([&](const dl_phdr_info& info) {
    place.fingerprint = info.dlpi_subs;
    const auto offset = reinterpret_cast<ElfW(Addr)>(address) - info.dlpi_addr;
    for (const auto* part = info.dlpi_phdr; part < info.dlpi_phdr + info.dlpi_phnum; ++part) {
      if (part->p_type == PT_LOAD && offset - part->p_vaddr < part->p_memsz) return true;
    }
    place.object = place.object->l_next;
    return place.object == nullptr;
  });
  return place;
}

#endif

std::uint64_t changes_so_far() {
  std::uint64_t changes = 0;
  walk([&](const dl_phdr_info& info) {
    changes = info.dlpi_adds + info.dlpi_subs;
    return true;
  });
  return changes;
}

bool any_dependency(const Object& object, FunctionRef<bool(const char*)> visit) {
  for (const ElfW(Dyn)* entry = object.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED && visit(text_at(object, entry->d_un.d_val))) return true;
  }
  return false;
}

Import import_of(const Object& object, const char* symbol) {
  // The second word of the older hash table counts all symbols. That of GNU's counts those that it
  // leaves out, which are the imports.
  const auto* hash = table_of<Elf32_Word>(object, DT_HASH);
  if (hash == nullptr) hash = table_of<Elf32_Word>(object, DT_GNU_HASH);
  const auto* symbols = table_of<ElfW(Sym)>(object, DT_SYMTAB);
  const auto* names = table_of<char>(object, DT_STRTAB);
  for (std::size_t i = 1; hash != nullptr && i < hash[1]; ++i) {
    if (symbols[i].st_shndx == SHN_UNDEF && std::strcmp(names + symbols[i].st_name, symbol) == 0)
      return {true, version_of(object, i)};
  }
  return {};
}

bool binds_lazily(const Object& object, const char* symbol) {
  // That word tells the resolver whose call it is.
  const auto* offsets = table_of<const void*>(object, DT_PLTGOT);
  const auto* slots = table_of<std::byte>(object, DT_JMPREL);
  if (offsets == nullptr || offsets[1] != &object || slots == nullptr) return false;

  // A function whose address is taken has no slot, nor has any with -fno-plt.
  const bool has_addends = entry_of(object, DT_PLTREL)->d_un.d_val == DT_RELA;
  const std::size_t size = has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
  const auto* symbols = table_of<ElfW(Sym)>(object, DT_SYMTAB);
  for (std::size_t at = 0; at < entry_of(object, DT_PLTRELSZ)->d_un.d_val; at += size) {
    const auto info = reinterpret_cast<const ElfW(Rel)*>(slots + at)->r_info;
    const std::size_t number =
        sizeof info == 8 ? ELF64_R_SYM(std::uint64_t{info}) : ELF32_R_SYM(info);
    if (std::strcmp(text_at(object, symbols[number].st_name), symbol) == 0) return true;
  }
  return false;
}

bool is_program(const Object* object) { return object != nullptr && object->l_prev == nullptr; }

bool was_loaded_before(const Object& one, const Object& other) {
  const Object* found = nullptr;
  walk([&](const dl_phdr_info&) {
    for (found = other.l_prev; found != nullptr && found != &one;) found = found->l_prev;
    return true;
  });
  return found != nullptr;
}

bool is_inside_dynamic_linker() {
  // At the program's start it holds no lock, and no frame lies beyond its own.
  const auto object_of = [](std::uintptr_t address) {
    return object_at(reinterpret_cast<void*>(address));  // NOLINT(performance-no-int-to-ptr)
  };
  const Object* linker = object_of(_r_debug.r_ldbase);
  bool was_in_linker = false, is_inside = false;
  auto visit = [&](std::uintptr_t address) {
    const Object* object = object_of(address);
    if (object == nullptr) return;
    is_inside = is_inside || (was_in_linker && object != linker);
    was_in_linker = object == linker;
  };
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* lent) {
        (*static_cast<decltype(visit)*>(lent))(_Unwind_GetIP(frame));
        return _URC_NO_REASON;
      },
      &visit);
  return is_inside;
}

Library::Library(const char* name, bool may_load) {
  if (name != nullptr)
    handle_ = dlopen(*name == '\0' ? nullptr : name, RTLD_LAZY | (may_load ? 0 : RTLD_NOLOAD));
}

Library::~Library() {
  if (handle_ != nullptr && !kept_) dlclose(handle_);
}

Library Library::chosen_by(FunctionRef<const Object*(const Object*)> choose) {
  char name[PATH_MAX];
  const Object* chosen = program();
  walk([&](const dl_phdr_info&) {
    chosen = choose(chosen);
    if (chosen != nullptr) std::snprintf(name, sizeof name, "%s", chosen->l_name);
    return true;
  });
  return Library(chosen == nullptr ? nullptr : name);
}

Library Library::root_of(const Object& object) {
  // Dependencies follow the first object that needs them.
  return chosen_by([&](const Object*) {
    const Object* root = &object;
    for (const Object* earlier = root->l_prev; earlier != nullptr; earlier = earlier->l_prev) {
      if (any_dependency(*earlier, [&](const char* name) { return is_meant_by(name, *root); }))
        root = earlier;
    }
    return root;
  });
}

bool Library::any(FunctionRef<bool(const Object&)> is_wanted, FunctionRef<bool(Library&)> visit) {
  // By their places, since the list may change between two visits.
  for (int place = 0;; ++place) {
    Library next = chosen_by([&](const Object* object) {
      for (int i = 0; i < place && object != nullptr; ++i) object = object->l_next;
      for (; object != nullptr && !is_wanted(*object); ++place) object = object->l_next;
      if (object == nullptr) place = -1;
      return object;
    });
    if (place < 0) return false;
    if (next && visit(next)) return true;
  }
}

void* find_next(const char* symbol, const char* version) {
  return find_symbol(RTLD_NEXT, symbol, version);
}

void forget_failures() { dlerror(); }

const Object& Library::object() const {
  const Object* object = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&object));
  return *object;
}

void Library::visit_search_path(FunctionRef<void(const char*)> visit) const {
  Dl_serinfo sizes;
  if (dlinfo(handle_, RTLD_DI_SERINFOSIZE, &sizes) != 0 || sizes.dls_cnt == 0) return;
  auto* path = static_cast<Dl_serinfo*>(std::malloc(sizes.dls_size));
  if (path == nullptr) return;
  path->dls_size = sizes.dls_size;
  path->dls_cnt = sizes.dls_cnt;
  if (dlinfo(handle_, RTLD_DI_SERINFO, path) == 0) {
    const Dl_serpath* folders = path->dls_serpath;
    for (unsigned i = 0; i < path->dls_cnt; ++i) visit(folders[i].dls_name);
  }
  std::free(path);
}

void* Library::find(const char* symbol, const char* version) const {
  return handle_ == nullptr ? nullptr : find_symbol(handle_, symbol, version);
}

}  // namespace clgemm::platform::loader
