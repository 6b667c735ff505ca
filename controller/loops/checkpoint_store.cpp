#include "controller/loops/checkpoint_store.h"

#include "cluster/cache/store.h"
#include "cluster/kube/watch.h"
#include "platform/log/log.h"

namespace snug {
namespace {

std::string path_of(const std::string& ns, const std::string& name = {}) {
  return kube::path_of("autoscaling.k8s.io/v1", ns, "verticalpodautoscalercheckpoints", name);
}

bool succeeded(const kube::Reply& reply, std::string_view complaint) {
  if (!reply.ok() && !reply.held_back) {
    log::warning(complaint, {{"error", reply.describe()}});
  }
  return reply.ok();
}

}  // namespace

bool is_news(const StoredCheckpoint& stored, const Kept& kept) {
  const CheckpointVersion* known = find_in(kept.stored, stored.checkpoint.container);
  return known == nullptr ||
         (known->key == stored.key && is_older_version(known->resource_version, stored.resource_version));
}

void adopt(const StoredCheckpoint& stored, Kept& kept) {
  const std::string& container = stored.checkpoint.container;
  if (stored.problem.empty()) {
    kept.history.load(stored.checkpoint, now());
    kept.stored[container] = static_cast<const CheckpointVersion&>(stored);
    kept.unreadable.erase(container);
  } else if (kept.unreadable.insert_or_assign(container, stored.key.name + ": " + stored.problem).second) {
    log::warning("a checkpoint cannot be read", {{"checkpoint", to_string(stored.key)}, {"error", stored.problem}});
  }
}

CheckpointStore::CheckpointStore(const Context& context)
    : context_(context),
      writes_(context.metrics.counter("snug_checkpoint_writes_total", "Checkpoint writes, by result.")) {}

Task<bool> CheckpointStore::list(std::function<void(Json checkpoint)> each) const {
  const kube::Collection all{.path = path_of(context_.scope.only), .field_selector = context_.scope.field_selector()};
  const kube::Listed listed = co_await kube::list(context_.client, all, std::move(each));
  co_return succeeded(listed.reply, "could not list checkpoints");
}

Task<bool> CheckpointStore::load(Key vpa, std::string container, Kept& kept) const {
  const CheckpointVersion* known = find_in(kept.stored, container);
  const std::string name =
      known != nullptr ? known->key.name : checkpoint_name(vpa.name, container, kept.displaced.contains(container));
  const kube::Reply reply = co_await context_.client.send(kube::get(path_of(vpa.ns, name)));
  if (reply.status == 404) {
    kept.stored.erase(container);
    kept.unreadable.erase(container);
    co_return true;
  }
  if (!succeeded(reply, "could not read a checkpoint")) {
    co_return false;
  }
  StoredCheckpoint stored = decode_checkpoint(reply.json().root());
  // VPA `a-b` with container `c` and VPA `a` with container `b-c` share a name.
  if (stored.vpa != vpa.name || stored.checkpoint.container != container) {
    kept.stored.erase(container);
    if (kept.displaced.insert(container).second) {
      co_return co_await load(vpa, container, kept);
    }
    stored.problem = "it belongs to the VPA \"" + stored.vpa + "\"";
    stored.checkpoint.container = container;
  }
  adopt(stored, kept);
  co_return true;
}

Task<bool> CheckpointStore::save(Key vpa, Checkpoint checkpoint, Kept& kept) const {
  const std::string& container = checkpoint.container;
  if (kept.unreadable.contains(container)) {
    co_return true;
  }
  kube::Reply reply{.status = 404};
  if (const CheckpointVersion* known = find_in(kept.stored, container)) {
    reply = co_await context_.client.send(kube::patch(path_of(vpa.ns, known->key.name), kube::Patch::json,
                                                      encode_checkpoint_patch(checkpoint, *known, now())));
  }
  if (reply.status == 404) {
    kept.stored.erase(container);
    reply = co_await context_.client.send(
        kube::post(path_of(vpa.ns), encode_checkpoint(vpa, checkpoint, now(), kept.displaced.contains(container))));
  }
  // It exists after all, or is not as it was loaded: a backup may have been restored. The next save has both histories.
  if (reply.status == 409 || reply.status == 422) {
    const bool loaded = co_await load(vpa, container, kept);
    if (loaded && reply.status == 409) {
      co_return false;
    }
  }
  writes_({{"result", reply.ok() ? "ok" : "error"}});
  if (succeeded(reply, "could not write a checkpoint")) {
    const JsonDocument written = reply.json();
    kept.stored[container] = {.key = {.ns = vpa.ns, .name = written["metadata"]["name"].string()},
                              .resource_version = written["metadata"]["resourceVersion"].string(),
                              .has_annotations = true};
    kept.history.saved(checkpoint, now());
  }
  co_return reply.ok();
}

Task<> CheckpointStore::remove(Key checkpoint) const {
  const kube::Reply reply = co_await context_.client.send(kube::remove(path_of(checkpoint.ns, checkpoint.name)));
  if (reply.status != 404 && succeeded(reply, "could not delete a checkpoint")) {
    log::info("deleted an unused checkpoint", {{"checkpoint", to_string(checkpoint)}});
  }
}

}  // namespace snug
