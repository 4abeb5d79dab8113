// Sets of rows, columns or entries: their periods, and their names in words.
#pragma once

#include "diagnosis/error_map.hpp"

#include <string>

namespace clgemm::diagnosis {

/// A mark for each line. The set is those that are wrong; an unknown one may count either way.
using Profile = std::vector<Mark>;

struct Noun {
  std::string_view one, many;
};
inline constexpr Noun row_noun{"row", "rows"}, column_noun{"column", "columns"},
    entry_noun{"entry", "entries"}, element_noun{"element", "elements"}, term_noun{"term", "terms"};

struct Period {
  Profile marks;    ///< Of one period.
  double bits = 0;  ///< By how much it beats chance.
};

/// The period that accounts best for the set, if there is one.
std::optional<Period> period_of(const Profile& profile);

/// "rows 32 to 49" or "row 5".
std::string name_lines(Index first, Index end, Noun noun);
/// "rows 32 to 49", "columns 3, 7 and 9" or "row 5".
std::string list_lines(const Profile& profile, Noun noun);
/// "columns 16 to 31 of every 32".
std::string list_lines(const Period& period, Noun noun);

/// The largest likely size of a tile that has an edge before `line`, or 0.
Index tile_ending_at(Index line);

/// With its first letter in upper case.
std::string capitalised(std::string text);

/// "a", "a and b" or "a, b and c".
std::string enumerated(const std::vector<std::string>& items);
/// The same, but after `most` items, "and so on".
std::string enumerated(const std::vector<std::string>& items, std::size_t most);

}  // namespace clgemm::diagnosis
