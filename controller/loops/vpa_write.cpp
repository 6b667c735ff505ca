#include "controller/loops/vpa_write.h"

#include "cluster/cache/decode.h"
#include "platform/log/log.h"

namespace snug {

Task<Written> write_vpa(const Context& context, kube::Request request, Urgency urgency) {
  request.urgent = urgency == Urgency::urgent;
  const kube::Reply reply = co_await context.client.send(std::move(request));
  if (reply.ok()) {
    put_reply(context.cache.vpas, decode_vpa(reply.json().root()));
    co_return Written::done;
  }
  if (reply.status == 409 || reply.status == 404 || reply.held_back) {
    co_return Written::stale;
  }
  log::warning("could not write a VPA", {{"error", reply.describe()}});
  co_return Written::failed;
}

Next next_after(Written written) {
  return {.failed = written == Written::failed,
          .at = written == Written::stale ? std::optional(now() + std::chrono::seconds(1)) : std::nullopt};
}

}  // namespace snug
