#pragma once

#include <vector>

#include "model/selector.h"
#include "platform/json/json.h"

namespace snug {

/// The new pods for which the API server calls one webhook.
struct WebhookReach {
  Selector namespaces;
  Selector objects;

  bool operator==(const WebhookReach&) const = default;
};

/// Of each webhook in a MutatingWebhookConfiguration that has a rule for new pods.
std::vector<WebhookReach> decode_webhook_reach(Json configuration);

}  // namespace snug
