#include "cluster/cache/packing.h"

#include <algorithm>
#include <bit>
#include <boost/pfr/core.hpp>
#include <cstdint>
#include <string_view>
#include <utility>

namespace snug {
namespace {

template <class T, template <class...> class Kind>
constexpr bool is_a = false;
template <template <class...> class Kind, class... Parts>
constexpr bool is_a<Kind<Parts...>, Kind> = true;

template <class T>
concept Integer = std::is_integral_v<T> || std::is_enum_v<T>;
template <class T>
concept Count = Unit<T> || std::same_as<T, Duration>;

/// Whether a field of a pod itself differs among replicas. At any depth, a time does too.
template <class Field>
constexpr bool names_the_pod = std::same_as<Field, Key> || std::same_as<Field, std::string>;

/// Writes each number in groups of seven bits, the lowest first. Small ones, the most of all, take one byte.
struct Writer {
  std::string* bytes;
  std::string* times;

  static void add(std::uint64_t number, std::string& to) {
    for (; number >= 0x80; number >>= 7) {
      to.push_back(static_cast<char>(number | 0x80));
    }
    to.push_back(static_cast<char>(number));
  }

  template <class T>
  void write(const T& value) const {
    if constexpr (Integer<T>) {
      add(static_cast<std::uint64_t>(value), *bytes);
    } else if constexpr (std::same_as<T, double>) {
      write(std::bit_cast<std::uint64_t>(value));
    } else if constexpr (Count<T>) {
      write(value.count());
    } else if constexpr (std::same_as<T, Time>) {
      add(value.time_since_epoch().count(), *times);
    } else if constexpr (std::same_as<T, std::string>) {
      write(value.size());
      bytes->append(value);
    } else if constexpr (is_a<T, std::optional>) {
      write(value.has_value());
      if (value) {
        write(*value);
      }
    } else if constexpr (is_a<T, std::pair>) {
      write(value.first);
      write(value.second);
    } else if constexpr (is_a<T, std::vector> || is_a<T, std::map>) {
      write(value.size());
      std::ranges::for_each(value, [this](const auto& each) { this->write(each); });
    } else if constexpr (!std::same_as<T, decltype(Vpa::sizing_policy)>) {
      boost::pfr::for_each_field(value, [this](const auto& field) { this->write(field); });
    }
  }
};

struct Reader {
  const char** bytes;
  const char** times;

  static std::uint64_t take(const char*& from) {
    std::uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(*from++);
      number |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) {
        return number;
      }
    }
  }

  std::string_view take_text() const {
    const std::size_t size = take(*bytes);
    return {std::exchange(*bytes, *bytes + size), size};
  }

  template <class T>
  void read(T& value) const {
    if constexpr (Integer<T>) {
      value = static_cast<T>(take(*bytes));
    } else if constexpr (std::same_as<T, double>) {
      value = std::bit_cast<double>(take(*bytes));
    } else if constexpr (Count<T>) {
      value = T(static_cast<std::int64_t>(take(*bytes)));
    } else if constexpr (std::same_as<T, Time>) {
      value = Time(Duration(static_cast<std::int64_t>(take(*times))));
    } else if constexpr (std::same_as<T, std::string>) {
      value = take_text();
    } else if constexpr (is_a<T, std::pair>) {
      read(value.first);
      read(value.second);
    } else if constexpr (is_a<T, std::optional> || is_a<T, std::vector> || is_a<T, std::map>) {
      read_items(take(*bytes), value);
    } else if constexpr (!std::same_as<T, decltype(Vpa::sizing_policy)>) {
      boost::pfr::for_each_field(value, [this](auto& field) { this->read(field); });
    }
  }

  template <class T>
  void read_items(std::size_t count, std::optional<T>& value) const {
    count > 0 ? read(value ? *value : value.emplace()) : value.reset();
  }

  template <class T>
  void read_items(std::size_t count, std::vector<T>& values) const {
    values.resize(count);
    std::ranges::for_each(values, [this](T& each) { this->read(each); });
  }

  template <class T>
  void read_items(std::size_t count, ByName<T>& values) const {
    auto next = values.begin();
    for (; count > 0; --count, ++next) {
      if (const std::string_view name = take_text(); next == values.end() || next->first != name) {
        values.erase(next, values.end());
        next = values.try_emplace(values.end(), std::string(name));
      }
      read(next->second);
    }
    values.erase(next, values.end());
  }
};

std::unique_ptr<char[]> exact_copy(const std::string& bytes) {
  auto copy = std::make_unique_for_overwrite<char[]>(bytes.size());
  std::ranges::copy(bytes, copy.get());
  return copy;
}

}  // namespace

template <class T>
Packed<T> pack(const T& object) {
  std::string own;
  std::string common;
  Packed<T> packed;
  boost::pfr::for_each_field(object, [&]<class Field>(const Field& field) {
    Writer{.bytes = std::same_as<T, Pod> && !names_the_pod<Field> ? &common : &own, .times = &own}.write(field);
  });
  packed.own = exact_copy(own);
  if constexpr (std::same_as<T, Pod>) {
    packed.common = common;
  } else if constexpr (std::same_as<T, Vpa>) {
    packed.sizing_policy = object.sizing_policy;
  }
  return packed;
}

template <class T>
void unpack(const Packed<T>& packed, T& object) {
  const char* own = packed.own.get();
  const char* common = nullptr;
  if constexpr (std::same_as<T, Pod>) {
    common = packed.common.get().data();
  } else if constexpr (std::same_as<T, Vpa>) {
    object.sizing_policy = packed.sizing_policy;
  }
  boost::pfr::for_each_field(object, [&]<class Field>(Field& field) {
    Reader{.bytes = std::same_as<T, Pod> && !names_the_pod<Field> ? &common : &own, .times = &own}.read(field);
  });
}

template Packed<Pod> pack(const Pod&);
template Packed<Vpa> pack(const Vpa&);
template Packed<Owner> pack(const Owner&);
template void unpack(const Packed<Pod>&, Pod&);
template void unpack(const Packed<Vpa>&, Vpa&);
template void unpack(const Packed<Owner>&, Owner&);

}  // namespace snug
