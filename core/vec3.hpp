#pragma once

#include "core/math.hpp"

/// Three-component vectors, for both processors: float in transport, double in set-up, int for voxels.
namespace voxgray {

template <class T>
struct Vector3 {
  T x{}, y{}, z{};

  /// For host code; a run-time index would move a device vector out of registers.
  T& operator[](int axis) { return axis == 0 ? x : (axis == 1 ? y : z); }
  const T& operator[](int axis) const { return axis == 0 ? x : (axis == 1 ? y : z); }
  bool operator==(const Vector3&) const = default;
};

using Vec3 = Vector3<float>;
using Vec3d = Vector3<double>;
using Index3 = Vector3<int>;

template <class To, class From>
HOST_DEVICE Vector3<To> vector_cast(Vector3<From> a) {
  return {static_cast<To>(a.x), static_cast<To>(a.y), static_cast<To>(a.z)};
}

template <class T>
HOST_DEVICE Vector3<T> operator+(Vector3<T> a, Vector3<T> b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

template <class T>
HOST_DEVICE Vector3<T> operator-(Vector3<T> a, Vector3<T> b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

template <class T>
HOST_DEVICE Vector3<T> operator*(T scale, Vector3<T> a) {
  return {scale * a.x, scale * a.y, scale * a.z};
}

/// Component by component.
template <class T>
HOST_DEVICE Vector3<T> operator*(Vector3<T> a, Vector3<T> b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}

/// Component by component.
template <class T>
HOST_DEVICE Vector3<T> operator/(Vector3<T> a, Vector3<T> b) {
  return {a.x / b.x, a.y / b.y, a.z / b.z};
}

/// See core/numbers.hpp.
template <Pack Condition, class T>
HOST_DEVICE Vector3<T> select(Condition condition, Vector3<T> a, Vector3<T> b) {
  return {select(condition, a.x, b.x), select(condition, a.y, b.y), select(condition, a.z, b.z)};
}

template <class T>
HOST_DEVICE T dot(Vector3<T> a, Vector3<T> b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class T>
HOST_DEVICE Vector3<T> cross(Vector3<T> a, Vector3<T> b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

template <class T>
HOST_DEVICE T norm(Vector3<T> a) {
  return square_root(dot(a, a));
}

template <class T>
HOST_DEVICE Vector3<T> normalized(Vector3<T> a) {
  return (T{1} / norm(a)) * a;
}

}  // namespace voxgray
