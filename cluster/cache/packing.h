#pragma once

#include <boost/flyweight.hpp>
#include <memory>
#include <string>

#include "model/owner.h"
#include "model/pod.h"
#include "model/vpa.h"

/// An object as a string of bytes, which is about a tenth of its size. The format never leaves the process, and it
/// follows the fields of the model's types by itself.
namespace snug {

template <class T>
struct Packed {
  std::unique_ptr<char[]> own;
};

/// Replicas differ in their names and times. They share one copy of the rest.
template <>
struct Packed<Pod> {
  std::unique_ptr<char[]> own;
  boost::flyweight<std::string> common;
};

template <>
struct Packed<Vpa> {
  std::unique_ptr<char[]> own;
  std::shared_ptr<const SizingPolicy> sizing_policy;
};

/// For `Pod`, `Vpa` and `Owner`.
template <class T>
Packed<T> pack(const T& object);

/// It overwrites `object`, and reuses its memory.
template <class T>
void unpack(const Packed<T>& packed, T& object);

}  // namespace snug
