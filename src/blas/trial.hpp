// A pattern proves its kernel by calling itself on small operands, which lie as the program
// expects, and naming the reference's formula for each output.
#pragma once

#include "blas/mirror.hpp"
#include "blas/steps.hpp"
#include "reference/blas.hpp"
#include "runtime/trial.hpp"

namespace clgemm::blas {

using runtime::Values;
using Storage = runtime::Trial::Storage;

/// A matrix of a trial, for the kernel and for the reference.
struct Sample : runtime::Trial::Matrix {
  reference::Stored stored(Mirror mirror = Mirror::nothing) const;
};

class Trial {
 public:
  Trial(runtime::Trial& data, Steps& its_steps) : steps(its_steps), data_(data) {}

  /// By default, of small values.
  Sample matrix(Type type, Index rows, Index cols, Index batch, const Storage& storage = {},
                const Values& values = {});
  /// A column.
  Sample vector(Type type, Index n, Index batch, Storage storage = {}, const Values& values = {});
  /// One triangle for all the batch. Its diagonal divides exactly.
  Sample triangle(Type type, Index n, Index batch, Storage storage);

  using Match = runtime::Trial::Match;
  void expect(const Sample& output, Values values, Match match = Match::exactly) {
    data_.expect(output, std::move(values), match);
  }
  void expect(const Sample& output, const reference::Formula& formula);
  /// An update, after which a Hermitian output has a real diagonal.
  void expect(const Sample& output, const reference::Update& update, bool hermitian = false);

  Steps& steps;  ///< Whatever program they name, they run the one that is on trial.

 private:
  runtime::Trial& data_;
};

/// A scalar whose products are exact. It is complex if the type is.
inline Scalar some_scalar(Type type, double real) { return {real, is_complex(type) ? 1.0 : 0.0}; }

/// Small values X that repeat along their rows, and A * X. The repeats make it cheap.
struct KnownProduct {
  KnownProduct(const Sample& a, Type type);

  Values factor, product;
};

}  // namespace clgemm::blas
