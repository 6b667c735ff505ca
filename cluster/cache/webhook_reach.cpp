#include "cluster/cache/webhook_reach.h"

#include <algorithm>

#include "cluster/cache/fields.h"

namespace snug {
namespace {

bool covers_new_pods(Json rule) {
  const auto lists = [&](std::string_view field, std::string_view wanted) {
    return std::ranges::any_of(rule[field].items(), [&](Json each) {
      return each.text() == wanted || each.text() == "*" || each.text() == "*/*";
    });
  };
  return lists("apiGroups", "") && lists("resources", "pods") && lists("operations", "CREATE");
}

}  // namespace

std::vector<WebhookReach> decode_webhook_reach(Json configuration) {
  std::vector<WebhookReach> reach;
  for (const Json webhook : configuration["webhooks"].items()) {
    if (std::ranges::any_of(webhook["rules"].items(), covers_new_pods)) {
      reach.push_back({.namespaces = decode_label_selector(webhook["namespaceSelector"]).value_or(Selector{}),
                       .objects = decode_label_selector(webhook["objectSelector"]).value_or(Selector{})});
    }
  }
  return reach;
}

}  // namespace snug
