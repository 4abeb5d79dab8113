// Plants one kind of fault in problems of every type, order and scale.
#pragma once

#include "diagnosis/planting.hpp"

namespace clgemm::test {

/// One seeded problem of any type, order, scale and epilogue.
class Draw {
 public:
  explicit Draw(int seed) : random_(seed), number_(seed) {}

  Index between(Index least, Index most) {
    return least + static_cast<Index>(random_() % (most - least + 1));
  }
  bool flip() { return between(0, 1) == 1; }

  Product square() {
    const Index size = between(8, 50);
    return product(size, size, size);
  }
  Product oblong() { return product(between(17, 30), between(49, 75), between(33, 47)); }

  Product product(Index m, Index n, Index k, std::optional<Index> batch = {}) {
    const Type type = input_types[number_ % input_types.size()];
    Product made(type, m, n, k,
                 batch    ? *batch
                 : flip() ? 1
                          : between(2, 3),
                 flip() ? Order::row_major : Order::col_major);
    if (is_integer(type)) made.c = HostMatrix(Type::i32, made.c.layout);
    scale = is_integer(type)  ? 100
            : is_16_bit(type) ? 1
                              : std::pow(10.0, static_cast<double>(between(-9, 9)));
    randomize(made.a, random_(), scale);
    randomize(made.b, random_(), scale);
    scale *= scale;
    randomize(made.c, random_(), scale);
    if (flip()) made.alpha = -3;
    if (flip()) made.beta = 2;
    description = formatted("seed {}: {}, {} x {} x {}, batch of {}, {}-major, alpha {}, beta {}",
                            number_, name_of(type), m, n, k, made.c.layout.batch,
                            made.c.layout.col_stride == 1 ? "row" : "column", made.alpha.real(),
                            made.beta.real());
    return made;
  }

  double scale = 1;  ///< Of a term.
  std::string description;

 private:
  std::mt19937_64 random_;
  int number_;
};

struct Planted {
  Product product;
  HostMatrix result;
  std::string fact = {};
};

inline void sweep(std::string_view id, const std::function<Planted(Draw&)>& plant) {
  for (int seed = 0; seed < 14 * sweep_factor(); ++seed) {
    Draw draw(seed);
    const Planted planted = plant(draw);
    INFO(draw.description);
    check_first_cause(examine(planted.product, planted.result), id, planted.fact);
  }
}

/// The right result of the product after a change.
inline HostMatrix computed_with(Product product, const std::function<void(Product&)>& change) {
  change(product);
  return product.compute();
}

}  // namespace clgemm::test
