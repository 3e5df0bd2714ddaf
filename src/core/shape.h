#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/limits.h"

namespace sigrun {

/// The dimensions of a tensor. Every member checks its arguments, so a Shape never holds a negative dimension, and a
/// product of its dimensions never overflows.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : Shape(std::span(dims.begin(), dims.size())) {}
  explicit Shape(std::span<const int64_t> dims);

  int rank() const { return rank_; }
  /// A negative axis counts from the end.
  int64_t operator[](int64_t axis) const { return dims_[resolveAxis(axis)]; }
  /// `axis` as a number in [0, rank).
  int resolveAxis(int64_t axis) const;

  int64_t elementCount() const { return product(0, rank_); }
  /// The product of the dimensions [begin, end).
  int64_t product(int begin, int end) const;
  /// The dimensions [begin, end).
  Shape slice(int begin, int end) const;
  Shape slice(int begin) const { return slice(begin, rank_); }
  /// How many elements one step along each axis skips.
  std::vector<int64_t> strides() const;
  std::vector<int64_t> toVector() const { return {begin(), end()}; }

  Shape& set(int64_t axis, int64_t size);
  Shape& append(int64_t size);
  Shape& append(const Shape& other);
  /// `position` is in [0, rank].
  Shape& insert(int position, int64_t size);
  Shape& erase(int64_t axis);

  const int32_t* begin() const { return dims_.data(); }
  const int32_t* end() const { return dims_.data() + rank_; }

  bool operator==(const Shape& other) const {
    if (rank_ != other.rank_) return false;
    for (int axis = 0; axis < rank_; ++axis) {
      if (dims_[axis] != other.dims_[axis]) return false;
    }
    return true;
  }

 private:
  int32_t rank_ = 0;
  std::array<int32_t, limits::kRank> dims_{};
};

/// `axis` as a number in [0, rank), where a negative one counts from the end.
int resolveAxis(int64_t axis, int rank);

/// The shape that NumPy's rules broadcast both to. Fails if there is none.
Shape broadcastShapes(const Shape& a, const Shape& b);

/// A shape as a file declares it.
struct PartialShape {
  static constexpr int64_t kUnknown = -1;

  /// Absent if even the rank is unknown.
  std::optional<std::vector<int64_t>> dims;

  bool admits(const Shape& shape) const;
  /// The shape, if all of it is known.
  std::optional<Shape> known() const;
  bool operator==(const PartialShape&) const = default;
};

void appendTo(std::string& text, const Shape& shape);
void appendTo(std::string& text, const PartialShape& shape);

}  // namespace sigrun
