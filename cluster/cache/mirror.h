#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "cluster/cache/decode.h"
#include "cluster/cache/store.h"
#include "cluster/kube/watch.h"

namespace snug {

template <class T>
struct Decoder {
  std::function<T(Json)> value;
  std::function<Key(Json)> key = decode_key;
  /// Kinds that share a store tell their own keys by this.
  std::string key_prefix;
};

/// Watch handlers that keep `store` equal to a collection.
template <class T>
kube::WatchHandlers mirror(auto& store, Decoder<T> decoder) {
  // While a list is under way, the keys that it has yet to confirm.
  const auto unconfirmed = std::make_shared<std::set<Key>>();
  return {
      .changed =
          [&store, decoder, unconfirmed](Json object) {
            const Key key = decoder.key(object);
            T value = decoder.value(object);
            [[maybe_unused]] const bool relisted = unconfirmed->erase(key) > 0;
            if constexpr (requires { value.resource_version; }) {
              // An event can be older than the reply to a write. A list is believed: etcd may have been restored.
              const T* cached = store.find(key);
              if (!relisted && cached && !is_older_version(cached->resource_version, value.resource_version)) {
                return;
              }
            }
            store.put(key, std::move(value));
          },
      .removed = [&store, decoder](Json object) { store.erase(decoder.key(object)); },
      .list_begin =
          [&store, decoder, unconfirmed] {
            for (const Key& key : store.keys()) {
              if (key.name.starts_with(decoder.key_prefix)) {
                unconfirmed->insert(key);
              }
            }
          },
      .list_end =
          [&store, unconfirmed] {
            for (const Key& key : std::exchange(*unconfirmed, {})) {
              store.erase(key);
            }
          },
  };
}

/// For one kind of owner.
Decoder<Owner> owner_decoder(const std::string& group, const std::string& kind);

}  // namespace snug
