#include "cluster/cache/family.h"

#include <algorithm>
#include <set>
#include <span>

namespace snug {
namespace {

const Key& key_of(const Key* entry) { return *entry; }
const Key& key_of(const Family::Child& entry) { return *entry.key; }

auto place_in(auto& list, const Key& key) {
  return std::ranges::lower_bound(list, key.name, {},
                                  [](const auto& each) -> const std::string& { return key_of(each).name; });
}

std::uint32_t hash_of_node(const std::string& node) {
  return static_cast<std::uint32_t>(std::hash<std::string>{}(node));
}

std::optional<OwnerRef> holder_of(const Pod* pod) {
  return pod != nullptr ? std::optional(pod->owner.value_or(OwnerRef{})) : std::nullopt;
}

}  // namespace

Key owner_key(const std::string& ns, const OwnerRef& owner) {
  Key key{.ns = ns};
  key.name.reserve(owner.kind.size() + owner.group.size() + owner.name.size() + 2);
  key.name.append(owner.kind).append(1, '.').append(owner.group).append(1, '/').append(owner.name);
  return key;
}

OwnerRef owner_named(const Key& key) {
  const std::size_t dot = key.name.find('.');
  const std::size_t slash = key.name.find('/', dot);
  return {.group = key.name.substr(dot + 1, slash - dot - 1),
          .kind = key.name.substr(0, dot),
          .name = key.name.substr(slash + 1)};
}

bool Family::Child::may_be_on(const std::string& node) const { return node_hash == hash_of_node(node); }

template <class Entry>
void Family::move(std::vector<Entry> Kin::* list, const Key& key, const std::optional<OwnerRef>& from,
                  const std::optional<OwnerRef>& to) {
  if (from == to) {
    return;
  }
  if (from) {
    const auto entry = kin_.find(owner_key(key.ns, *from));
    Kin& kin = entry->second;
    (kin.*list).erase(place_in(kin.*list, key));
    if (kin.pods.empty() && kin.owners.empty() && kin.vpas.empty()) {
      kin_.erase(entry);
    }
  }
  if (to) {
    std::vector<Entry>& entries = kin_[owner_key(key.ns, *to)].*list;
    entries.insert(place_in(entries, key), Entry{&key});
  }
}

void Family::pod_changed(const Key& key, const Pod* before, const Pod* after) {
  move(&Kin::pods, key, holder_of(before), holder_of(after));
  if (after == nullptr) {
    return;
  }
  std::vector<Child>& pods = kin_.at(owner_key(key.ns, *holder_of(after))).pods;
  const auto child = place_in(pods, key);
  child->node_hash = hash_of_node(after->node);
  child->live = is_live(*after);
  child->sized = !after->record.original.empty();
  if (!child->labels || *child->labels != after->labels) {
    const auto& beside = (child == pods.begin() ? pods.back() : child[-1]).labels;
    child->labels = beside && *beside == after->labels ? beside : std::make_shared<const Labels>(after->labels);
  }
}

void Family::owner_changed(const Key& key, const Owner* before, const Owner* after) {
  move(&Kin::owners, key, before ? before->owner : std::nullopt, after ? after->owner : std::nullopt);
}

void Family::vpa_changed(const Key& key, const Vpa* before, const Vpa* after) {
  const auto target_of = [](const Vpa* vpa) { return vpa ? std::optional(vpa->target_ref) : std::nullopt; };
  move(&Kin::vpas, key, target_of(before), target_of(after));
}

const Family::Kin& Family::of(const Key& owner) const {
  static const Kin none;
  const auto found = kin_.find(owner);
  return found == kin_.end() ? none : found->second;
}

std::vector<const Family::Kin*> Family::from(const Key& owner) const {
  // A VPA with an empty `targetRef` names no pod.
  if (owner == owner_key(owner.ns, {})) {
    return {};
  }
  std::vector<const Kin*> found{&of(owner)};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const Key* below : found[next]->owners) {
      if (below->name != owner.name) {  // Each object has one controller, so a cycle can only lead back to the top.
        found.push_back(&of(*below));
      }
    }
  }
  return found;
}

std::size_t Family::live_pods_below(const Key& owner) const {
  std::size_t count = 0;
  for (const Kin* kin : from(owner)) {
    count += std::ranges::count_if(kin->pods, &Child::live);
  }
  return count;
}

std::vector<std::string> Family::namespaces() const {
  std::vector<std::string> names;
  for (auto next = kin_.begin(); next != kin_.end(); next = in(names.back()).end()) {
    names.push_back(next->first.ns);
  }
  return names;
}

std::vector<Key> Family::sized_pods_without_vpa(const std::string& ns) const {
  std::set<const Kin*> covered;
  for (const auto& [owner, kin] : in(ns)) {
    if (!kin.vpas.empty()) {
      std::ranges::copy(from(owner), std::inserter(covered, covered.end()));
    }
  }
  std::vector<Key> found;
  for (const Kin& kin : std::views::values(in(ns))) {
    for (const Child& pod : covered.contains(&kin) ? std::span<const Child>() : kin.pods) {
      if (pod.live && pod.sized) {
        found.push_back(*pod.key);
      }
    }
  }
  return found;
}

}  // namespace snug
