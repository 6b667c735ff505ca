#include "cli/restore/marks.h"

#include <fmt/format.h>

#include <map>

#include "cli/output/document.h"
#include "cli/restore/choose.h"
#include "cluster/cache/decode.h"
#include "cluster/cache/records.h"
#include "updater/restore.h"

namespace snug::restore {
namespace {

/// A webhook whose server is gone may hold each write for its whole timeout.
constexpr std::size_t marks_at_once = 64;
constexpr int attempts_to_store = 3;

std::string path_to(const Vpa& vpa) {
  return kube::path_of("autoscaling.k8s.io/v1", vpa.key.ns, "verticalpodautoscalers", vpa.key.name);
}

std::string patch_with(const Annotations& annotations) {
  using output::Value;
  Value::Members members;
  for (const auto& [key, value] : annotations) {
    members.emplace_back(key, value);
  }
  return Value::object({{"metadata", Value::object({{"annotations", Value::object(members)}})}}).as_json();
}

std::string_view advice_on(const kube::Reply& reply) {
  if (reply.message.find("failed calling webhook") != std::string::npos) {
    return "A webhook does not answer. If snug is gone, delete its MutatingWebhookConfiguration, which also keeps "
           "new pods out. Then run this again.";
  }
  return reply.status == 403 ? "Ask an administrator for the role snug-operator of docs/way-back.md."
                             : "Run this again once that is mended.";
}

/// `reply` stays empty for a stand-in, which is no object.
Task<> mark_one(kube::Client client, std::string body, Vpa& vpa, std::optional<kube::Reply>& reply) {
  if (is_stand_in(vpa)) {
    co_return;
  }
  kube::Request request = kube::patch(path_to(vpa), kube::Patch::merge, std::move(body));
  request.dry_run = client.read_only();
  reply = co_await client.send(std::move(request));
  if (reply->ok()) {
    vpa = decode_vpa(reply->json().root());
    reply->body.clear();
  }
}

}  // namespace

Task<Marked> mark(kube::Client client, std::span<Vpa> vpas, Annotations annotations) {
  const std::string body = patch_with(annotations);
  std::vector<std::optional<kube::Reply>> replies(vpas.size());
  co_await for_each_concurrently(vpas.size(), marks_at_once,
                                 [&](std::size_t i) { return mark_one(client, body, vpas[i], replies[i]); });

  Marked marked;
  std::map<std::string_view, std::vector<std::size_t>> failed;
  for (std::size_t index = 0; index < vpas.size(); ++index) {
    const auto& reply = replies[index];
    if (reply && reply->ok()) {
      marked.done.push_back(vpas[index].key);
    } else if (reply && reply->status != 404) {
      failed[advice_on(*reply)].push_back(index);
    }
  }
  for (const auto& [advice, indexes] : failed) {
    const std::size_t first = indexes.front();
    marked.errors.push_back(fmt::format("cannot annotate the VPA {}{}: {}. {}", to_string(vpas[first].key),
                                        indexes.size() > 1 ? fmt::format(" and {} more", indexes.size() - 1) : "",
                                        replies[first]->message, advice));
  }
  co_return marked;
}

Task<bool> store_lessons(kube::Client client, Vpa vpa, WorkloadRecord seen) {
  for (int attempt = 0; attempt < attempts_to_store; ++attempt) {
    const WorkloadRecord record = with_lessons(vpa.record, seen);
    if (record == vpa.record || !vpa.record_problem.empty()) {
      co_return true;
    }
    const kube::Reply written = co_await client.send(write_annotations(vpa, {{state_annotation, encode(record)}}));
    if (written.status != 409) {
      co_return written.ok() || written.status == 404;
    }
    const kube::Reply latest = co_await client.send(kube::get(path_to(vpa)));
    if (!latest.ok()) {
      break;
    }
    vpa = decode_vpa(latest.json().root());
  }
  co_return false;
}

}  // namespace snug::restore
