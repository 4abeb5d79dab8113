// Codes that were taken from the wrong half of a byte, or about the wrong zero.
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/side.hpp"

namespace clgemm::diagnosis::causes {
namespace {

/// An order of 4-bit codes, in which the two of a byte are `apart` elements from each other.
struct Packing {
  int apart;
  bool high_first = false;

  /// The place under `other` of the code that this order takes for element `i`.
  int source(int i, const Packing& other) const {
    const int byte = i / (2 * apart) * apart + i % apart;
    const bool high = (i / apart % 2 == 1) != high_first;
    return byte / other.apart * 2 * other.apart + byte % other.apart + (high ? other.apart : 0);
  }
};

std::optional<Packing> packing_of(Type type) {
  if (!has_blocks(type) || type == Type::q8_0) return std::nullopt;
  return Packing{type == Type::q6_k ? 64 : format_of(type).block_length == 256 ? 32 : 16};
}

std::string describe(const Packing& used, const Packing& own, const Side& side) {
  const std::string bytes =
      formatted("each byte of {}'s {} codes", side.name(), name_of(side.lines.type()));
  if (used.apart == own.apart)
    return formatted("C is what results if the two halves of {} are exchanged.", bytes);
  return formatted("C is what results if the two halves of {} are taken for {}{}.", bytes,
                   used.apart == 1 ? "neighbours" : formatted("elements {} apart", used.apart),
                   used.high_first ? ", the high half first" : "");
}

/// The four bits move alone, or take their scale and their other bits along.
void suspect_packing(Inquiry& inquiry, const Side& side, Packing used, Packing own, bool alone) {
  const Decoder decode = [=](Index entry, Index line, Index p) {
    const Type type = side.lines.type();
    const auto [block, place] = side.lines.block_at(entry, line, p);
    const BlockElement moved = parse_element(type, block, used.source(place, own));
    if (!alone) return moved.value();
    BlockElement element = parse_element(type, block, place);
    element.code += moved.code % 16 - element.code % 16;
    return element.value();
  };
  inquiry.consider(
      {CauseId::nibble_order, describe(used, own, side),
       formatted("In {}, {} bytes hold {} elements: the first {} in their low halves, and the rest "
                 "in their high halves.",
                 name_of(side.lines.type()), own.apart, 2 * own.apart, own.apart),
       test_of(inquiry, side, decode), used.apart == own.apart || used.apart == 1 ? 1.0 : 4.0,
       long_patience});
}

/// An i8 is as an element of q8_0.
BlockElement element_of(const Input& lines, Index entry, Index line, Index p) {
  if (has_blocks(lines.type())) return lines.parts_at(entry, line, p);
  return {static_cast<float>(lines.scale_at(entry, line, p)), 0,
          static_cast<int>(lines.stored.at(entry, line, p).real()), 0};
}

void suspect_zero_of(Inquiry& inquiry, const Side& side) {
  const Type type = side.lines.type();
  const auto suspect = [&](const std::string& what, const std::string& rule, auto value_of) {
    const Decoder decode = [=](Index entry, Index line, Index p) {
      const auto [scale, least, code, zero] = element_of(side.lines, entry, line, p);
      return value_of(double{scale}, code, double{least});
    };
    inquiry.consider(
        {CauseId::zero_point,
         formatted("C is what results if {}'s {} codes are {}.", side.name(), name_of(type), what),
         formatted("An element of {} is {}.", name_of(type), rule), test_of(inquiry, side, decode),
         2, long_patience});
  };
  if (type == Type::q4_0 || type == Type::q6_k) {
    const int zero = type == Type::q4_0 ? 8 : 32;
    const std::string rule = formatted("scale * (code - {}), with an unsigned code", zero);
    suspect(formatted("used without their zero point of {}", zero), rule,
            [](double scale, int code, double) { return scale * code; });
    suspect("read as signed numbers", rule,
            [=](double scale, int code, double) { return scale * ((code ^ zero) - zero); });
    suspect(formatted("scaled before the {} is taken off", zero), rule,
            [=](double scale, int code, double) { return scale * code - zero; });
    for (const double other :
         {zero - 1.0, zero - 0.5, zero / 2.0, zero / 4.0, 2.0 * zero, -1.0 * zero})
      suspect(formatted("given a zero point of {}", other), rule,
              [=](double scale, int code, double) { return scale * (code - other); });
  } else if (type == Type::q4_k || type == Type::q5_k) {
    const int middle = type == Type::q4_k ? 8 : 16;
    const char* rule =
        "d * scale * code - dmin * minimum, with a scale and a minimum for each 32 elements";
    suspect("used without their minimum", rule,
            [](double scale, int code, double) { return scale * code; });
    suspect("added to their minimum, in place of losing it", rule,
            [](double scale, int code, double least) { return scale * code + least; });
    for (const int kept : {0, 1})
      suspect(formatted("given a zero point of {} {} their minimum", middle,
                        kept == 1 ? "beside" : "in place of"),
              rule, [=](double scale, int code, double least) {
                return scale * (code - middle) - kept * least;
              });
  } else if (type == Type::q8_0 || type == Type::i8) {
    const char* rule =
        "signed. If an instruction needs it unsigned, add 128, and take 128 times the "
        "other factors' sum off the result";
    suspect("raised by 128, which is never taken off", rule,
            [](double scale, int code, double) { return scale * (code + 128); });
    suspect("read as unsigned numbers", rule,
            [](double scale, int code, double) { return scale * ((code + 256) % 256); });
  }
}

}  // namespace

void suspect_nibble_order(Inquiry& inquiry) {
  for (const Side& side : sides_of(inquiry.scene)) {
    const std::optional<Packing> own = packing_of(side.lines.type());
    const int length = format_of(side.lines.type()).block_length;
    for (int apart = 1; own && apart < length; apart *= 2) {
      for (const bool high_first : {false, true}) {
        if (apart == own->apart && !high_first) continue;
        if (length > 32) suspect_packing(inquiry, side, {apart, high_first}, *own, true);
        suspect_packing(inquiry, side, {apart, high_first}, *own, false);
      }
    }
  }
}

void suspect_zero_point(Inquiry& inquiry) {
  for (const Side& side : sides_of(inquiry.scene)) suspect_zero_of(inquiry, side);
}

}  // namespace clgemm::diagnosis::causes
