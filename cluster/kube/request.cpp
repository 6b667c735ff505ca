#include "cluster/kube/request.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "platform/http/url.h"
#include "platform/json/api_document.h"

namespace snug::kube {

namespace {

std::string_view fix_for(const Reply& reply) {
  if (reply.status == 401) {
    return "; the server does not accept the credentials, so renew them";
  }
  if (reply.status == 403 && reply.message.find(" cannot ") != std::string::npos) {
    return "; grant that permission with a Role or ClusterRole";
  }
  return "";
}

}  // namespace

Request get(std::string path) { return {.path = std::move(path)}; }
Request post(std::string path, std::string body) { return {"POST", std::move(path), std::move(body)}; }
Request put(std::string path, std::string body) { return {"PUT", std::move(path), std::move(body)}; }

Request patch(std::string path, Patch kind, std::string body) {
  constexpr std::array content_types = {"application/json-patch+json", "application/merge-patch+json",
                                        "application/strategic-merge-patch+json", "application/apply-patch+yaml"};
  return {"PATCH", std::move(path), std::move(body), content_types.at(static_cast<std::size_t>(kind))};
}

Request remove(std::string path, std::string delete_options) {
  return {"DELETE", std::move(path), std::move(delete_options)};
}

Request urgent(Request request) {
  request.urgent = true;
  return request;
}

Request dry_run(Request request) {
  request.dry_run = true;
  return request;
}

std::string path_of(std::string_view api_version, std::string_view ns, std::string_view plural, std::string_view name,
                    std::string_view subresource) {
  const std::size_t slash = api_version.find('/');
  const std::string_view group = slash == std::string_view::npos ? "" : api_version.substr(0, slash);
  const std::string_view scope = ns.empty() ? "" : "namespaces";
  std::string path = group.empty() ? "/api" : "/apis";
  for (const std::string_view part : {group, api_version.substr(slash + 1), scope, ns, plural, name, subresource}) {
    if (!part.empty()) {
      path.append("/").append(http::escape(part));
    }
  }
  return path;
}

bool Reply::has_cause(std::string_view cause_reason) const {
  return std::ranges::find(causes, cause_reason, &Cause::reason) != causes.end();
}

JsonDocument Reply::json() const {
  try {
    return api_document(body);
  } catch (const JsonError&) {
    return JsonDocument("null");
  }
}

std::string Reply::describe() const {
  std::string line = fmt::format("{}: {}", request, message);
  if (status != 0) {
    line = fmt::format("{}: {}{}{}{}{}{}", request, status, reason.empty() ? "" : " ", reason,
                       message.empty() ? "" : ": ", message, fix_for(*this));
  }
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  return line;
}

void read_status(Json status, Reply& reply) {
  reply.reason = status["reason"].string();
  reply.message = status["message"].string();
  for (const Json cause : status["details"]["causes"].items()) {
    reply.causes.push_back({cause["reason"].string(), cause["message"].string(), cause["field"].string()});
  }
  if (const auto seconds = status["details"]["retryAfterSeconds"].integer()) {
    reply.retry_after = std::chrono::seconds(std::clamp<std::int64_t>(*seconds, 0, 60));
  }
}

}  // namespace snug::kube
