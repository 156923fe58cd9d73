#include "jobs/run/library_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <numbers>
#include <optional>

#include "ir/float_bits.hpp"
#include "jobs/run/fourier_values.hpp"
#include "jobs/run/product_values.hpp"

namespace warpwise::inline jobs::standin {
namespace {

using device_calls::LibraryFormula;
using device_calls::MatrixView;
using device_calls::Storage;
using Complex = std::complex<double>;

// The type of a real element, or of each part of a complex one.
std::optional<Type> part_type(Storage storage) {
  static const std::map<Storage, Type> types{
      {Storage::Fp16, Type::F16}, {Storage::Bf16, Type::Bf16},     {Storage::Fp32, Type::F32},
      {Storage::Fp64, Type::F64}, {Storage::Complex32, Type::F32}, {Storage::Complex64, Type::F64},
      {Storage::Int8, Type::S8},  {Storage::Int32, Type::S32},     {Storage::Int64, Type::S64}};
  const auto found = types.find(storage);
  return found != types.end() ? std::optional(found->second) : std::nullopt;
}

bool has_two_parts(Storage storage) { return storage == Storage::Complex32 || storage == Storage::Complex64; }

double load_part(const std::uint8_t* place, Type type) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, place, bits_of(type) / 8);
  const unsigned unused = 64 - bits_of(type);
  return is_float(type) ? float_from_bits(bits, type)
                        : static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
}

// Integers saturate.
void store_part(std::uint8_t* place, Type type, double value) {
  const double limit = std::ldexp(1, static_cast<int>(std::min(bits_of(type), 53U)) - 1);
  const std::uint64_t bits =
      is_float(type) ? float_to_bits(value, type)
                     : static_cast<std::uint64_t>(std::llrint(std::clamp(value, -limit, limit - 1)));
  std::memcpy(place, &bits, bits_of(type) / 8);
}

// By columns. A real matrix has no imaginary parts.
struct DenseMatrix {
  std::vector<double> real, imaginary;

  [[nodiscard]] Complex at(std::size_t index) const {
    return {real.empty() ? 0 : real[index], imaginary.empty() ? 0 : imaginary[index]};
  }
};

struct UnknownInput {
  std::string why;
};

double activated(LibraryFormula::Activation activation, double x) {
  constexpr double cubic = 0.044715;  // cuBLASLt documents the approximation by tanh
  if (activation == LibraryFormula::Activation::Relu) return std::max(x, 0.0);
  if (activation == LibraryFormula::Activation::None) return x;
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + cubic * x * x * x)));
}

// BLAS takes |re| + |im| for the size of a complex number, but in the norm.
double reduced(LibraryFormula::Kind kind, const DenseMatrix& column) {
  using enum LibraryFormula::Kind;
  std::vector<double> sizes;
  double sum = 0;
  for (std::size_t at = 0; at < column.real.size(); ++at) {
    sizes.push_back(std::abs(column.at(at).real()) + std::abs(column.at(at).imag()));
    sum += kind == Norm ? std::norm(column.at(at)) : sizes.back();
  }
  if (kind == Norm || kind == AbsoluteSum) return kind == Norm ? std::sqrt(sum) : sum;
  return static_cast<double>(
      (kind == Largest ? std::ranges::max_element(sizes) : std::ranges::min_element(sizes)) - sizes.begin() +
      1);
}

// One matrix of the batch.
class FormulaStep {
 public:
  FormulaStep(const LibraryFormula& formula, const Blocks& blocks, const BatchPointers& tables,
              std::uint64_t index)
      : formula_(formula), blocks_(blocks), tables_(tables), index_(index) {}

  [[nodiscard]] DenseMatrix result(const std::function<bool()>& is_cancelled) const {
    using enum LibraryFormula::Kind;
    const LibraryFormula& f = formula_;
    if (f.kind == Fourier) return transformed();
    if (f.kind != Product && f.kind != Sum) return {{reduced(f.kind, load(f.a, f.m, 1))}};
    // As in BLAS, an operand whose factor is zero is not read.
    const Complex alpha = value_of(f.alpha), beta = value_of(f.beta);
    const DenseMatrix first = alpha == 0.0    ? DenseMatrix()
                              : f.kind == Sum ? load(f.a, f.m, f.n)
                                              : product(is_cancelled);
    const DenseMatrix c = beta == 0.0 ? DenseMatrix() : load(f.c, f.m, f.n), bias = load(f.bias, f.m, 1);
    const bool is_complex = has_two_parts(f.d.type);
    DenseMatrix d{std::vector<double>(f.m * f.n), std::vector<double>(is_complex ? f.m * f.n : 0)};
    for (std::size_t at = 0; at < d.real.size(); ++at) {
      const Complex sum = alpha * first.at(at) + beta * c.at(at) + bias.at(at % f.m);
      d.real[at] = activated(f.activation, sum.real());
      if (is_complex) d.imaginary[at] = sum.imag();
    }
    return d;
  }

  void store(const DenseMatrix& values, std::uint64_t rows) const {
    const MatrixView& view = formula_.d;
    for_each_element(view, rows, formula_.n, [&](HeapBlock& block, std::uint64_t offset, std::size_t at) {
      const std::size_t bytes = store_element(&block.buffer->bytes()[offset], view.type, values.at(at));
      if (block.buffer->state() != DeviceBuffer::State::Known) block.buffer->set_known(offset, bytes);
    });
  }

  static std::size_t store_element(std::uint8_t* place, Storage storage, Complex value) {
    const Type type = *part_type(storage);
    store_part(place, type, value.real());
    if (has_two_parts(storage)) store_part(place + bits_of(type) / 8, type, value.imag());
    return static_cast<std::size_t>(element_bytes(precision_of(storage)));
  }

 private:
  template <class Visit>
  void for_each_element(const MatrixView& view, std::uint64_t rows, std::uint64_t columns,
                        const Visit& visit) const {
    if (view.address == 0 || rows * columns == 0) return;
    const auto bytes = static_cast<std::int64_t>(element_bytes(precision_of(view.type)));
    if (view.is_table && index_ >= tables_.at(view.address).size())
      throw UnknownInput{"a batch has too few pointers"};
    const std::uint64_t first =
        view.is_table ? tables_.at(view.address)[index_]
                      : view.address + index_ * static_cast<std::uint64_t>(view.batch_step * bytes);
    HeapBlock& block = **std::prev(std::ranges::upper_bound(
        blocks_, first, {}, [](const HeapBlock* each) { return each->range.address; }));
    for (std::uint64_t column = 0; column < columns; ++column) {
      const std::uint64_t top =
          first - block.buffer->base() + column * static_cast<std::uint64_t>(view.column_step * bytes);
      for (std::uint64_t row = 0; row < rows; ++row)
        visit(block, top + row * static_cast<std::uint64_t>(view.row_step * bytes), column * rows + row);
    }
  }

  [[nodiscard]] DenseMatrix load(const MatrixView& view, std::uint64_t rows, std::uint64_t columns) const {
    if (view.address == 0) return {};
    const Type type = *part_type(view.type);
    const bool is_complex = has_two_parts(view.type);
    const std::size_t part_bytes = bits_of(type) / 8;
    DenseMatrix matrix{std::vector<double>(rows * columns),
                       std::vector<double>(is_complex ? rows * columns : 0)};
    for_each_element(view, rows, columns, [&](HeapBlock& block, std::uint64_t offset, std::size_t at) {
      if (block.buffer->first_unknown(offset, part_bytes * (is_complex ? 2 : 1)))
        throw UnknownInput{block.why_unknown};
      const std::uint8_t* const place = &block.buffer->bytes()[offset];
      matrix.real[at] = load_part(place, type);
      if (is_complex)
        matrix.imaginary[at] = load_part(place + part_bytes, type) * (view.is_conjugated ? -1 : 1);
    });
    return matrix;
  }

  [[nodiscard]] Complex value_of(const device_calls::LibraryFactor& factor) const {
    return factor.place.address != 0 ? load(factor.place, 1, 1).at(0)
                                     : Complex(factor.real, factor.imaginary);
  }

  [[nodiscard]] DenseMatrix product(const std::function<bool()>& is_cancelled) const {
    const DenseMatrix a = load(formula_.a, formula_.m, formula_.k),
                      b = load(formula_.b, formula_.k, formula_.n);
    DenseMatrix sums;
    const auto add = [&](std::vector<double>& to, double sign, const std::vector<double>& left,
                         const std::vector<double>& right) {
      if (left.empty() || right.empty()) return;
      to.resize(formula_.m * formula_.n);
      if (!add_product({to.data(), left.data(), right.data(), sign, formula_.m, formula_.n, formula_.k},
                       is_cancelled))
        throw UnknownInput{"the program ended first"};
    };
    add(sums.real, 1, a.real, b.real);
    add(sums.real, -1, a.imaginary, b.imaginary);
    add(sums.imaginary, 1, a.real, b.imaginary);
    add(sums.imaginary, 1, a.imaginary, b.real);
    return sums;
  }

  [[nodiscard]] DenseMatrix transformed() const {
    const LibraryFormula& f = formula_;
    const bool from_real = !has_two_parts(f.a.type), to_real = !has_two_parts(f.d.type);
    const std::uint64_t given = to_real ? f.m / 2 + 1 : f.m, made = from_real ? f.m / 2 + 1 : f.m;
    const DenseMatrix input = load(f.a, given, f.n);
    std::vector<Complex> data(f.m * f.n);
    for (std::size_t at = 0; at < input.real.size(); ++at) data[at / given * f.m + at % given] = input.at(at);
    transform_along(data, f.n / f.k, f.k * f.m, f.alpha.real);
    transform_along(data, f.k, f.m, f.alpha.real);
    // The half that is not stored mirrors the other.
    for (std::size_t at = 0; at < data.size() && to_real; ++at) {
      if (at % f.m >= given) data[at] = std::conj(data[at - at % f.m + f.m - at % f.m]);
    }
    transform_along(data, f.m, 1, f.alpha.real);
    DenseMatrix output;
    for (std::size_t at = 0; at < data.size(); ++at) {
      if (at % f.m >= made) continue;
      output.real.push_back(data[at].real());
      output.imaginary.push_back(data[at].imag());
    }
    return output;
  }

  const LibraryFormula& formula_;
  const Blocks& blocks_;  // by rising address
  const BatchPointers& tables_;
  std::uint64_t index_;
};

std::array<MatrixView, 7> views_of(const LibraryFormula& formula) {
  return {formula.a, formula.b, formula.c, formula.d, formula.bias, formula.alpha.place, formula.beta.place};
}

}  // namespace

bool can_compute(const LibraryFormula& formula) {
  return formula.kind != LibraryFormula::Kind::Unknown &&
         std::ranges::all_of(views_of(formula),
                             [](const MatrixView& view) { return part_type(view.type).has_value(); });
}

// A warp's instruction does 32 multiply-adds. Converting an element takes about as long here as 8 of them,
// and so does a step of a transform.
double cost_of(const LibraryFormula& formula) {
  const auto m = static_cast<double>(formula.m), n = static_cast<double>(formula.n),
             k = static_cast<double>(formula.k);
  if (formula.kind == LibraryFormula::Kind::Fourier)
    return static_cast<double>(formula.batch) * m * n *
           (1 + transform_steps(formula.m) + transform_steps(formula.n)) / 4;
  const double products = m * n * k * (has_two_parts(formula.a.type) ? 4 : 1);
  return static_cast<double>(formula.batch) * (products + 8 * (m * k + k * n + m * n)) / 32;
}

std::string key_of(const LibraryFormula& formula) {
  std::string key =
      fmt::format("{} {} {} {} {} {} {} {} {} {}", static_cast<int>(formula.kind),
                  static_cast<int>(formula.activation), formula.m, formula.n, formula.k, formula.batch,
                  formula.alpha.real, formula.alpha.imaginary, formula.beta.real, formula.beta.imaginary);
  for (const MatrixView& view : views_of(formula)) {
    key += fmt::format(" {} {} {} {} {} {}", view.address, view.row_step, view.column_step, view.batch_step,
                       static_cast<int>(view.type), view.is_conjugated);
  }
  return key;
}

LibraryResult compute_formula(const LibraryFormula& formula, Blocks blocks, const BatchPointers& tables,
                              const std::function<bool()>& is_cancelled) try {
  std::ranges::sort(blocks, {}, [](const HeapBlock* block) { return block->range.address; });
  std::array<std::uint8_t, sizeof(Complex)> first{};
  for (std::uint64_t index = 0; index < formula.batch; ++index) {
    const FormulaStep step(formula, blocks, tables, index);
    const DenseMatrix values = step.result(is_cancelled);
    step.store(values, values.real.size() / formula.n);
    if (index == 0) FormulaStep::store_element(first.data(), formula.d.type, values.at(0));
  }
  return {"", {first.begin(), first.end()}};
} catch (const UnknownInput& unknown) {
  return {unknown.why.empty() ? "an input of a library's call was unknown" : unknown.why};
}

}  // namespace warpwise::inline jobs::standin
