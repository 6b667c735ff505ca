#include "controller/admission/ruling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "controller/admission/limits.h"
#include "platform/http/base64.h"
#include "platform/json/quote.h"

namespace snug {
namespace {

std::string annotation_path(std::string_view key) {
  std::string path = "/metadata/annotations/";
  for (const char c : key) {
    if (c == '~' || c == '/') {
      path += c == '~' ? "~0" : "~1";
    } else {
      path += c;
    }
  }
  return path;
}

/// An answer waits in memory until its client reads it, so it repeats only so much of the request.
std::string abridged(std::string_view text) {
  constexpr std::size_t half = review_limits::quoted_bytes / 2;
  return text.size() <= 2 * half ? std::string(text)
                                 : fmt::format("{}...{}", text.substr(0, half), text.substr(text.size() - half));
}

std::vector<Remark> first_few(const std::vector<Remark>& remarks) {
  std::vector<Remark> few;
  for (const Remark& remark : std::span(remarks).first(std::min(remarks.size(), review_limits::remarks))) {
    few.push_back({abridged(remark.field), abridged(remark.message), remark.missing});
  }
  return few;
}

/// As the API server words its own refusals, so that kubectl lists the fields.
std::string invalid_status(Json request, const std::vector<Remark>& errors) {
  std::vector<std::string> causes;
  std::vector<std::string> lines;
  for (const Remark& error : first_few(errors)) {
    causes.push_back(fmt::format(R"({{"reason":"{}","field":{},"message":{}}})",
                                 error.missing ? "FieldValueRequired" : "FieldValueInvalid", json_quote(error.field),
                                 json_quote(error.message)));
    lines.push_back(to_string(error));
  }
  const std::string name = abridged(request["name"].text());
  return fmt::format(
      R"({{"status":"Failure","code":422,"reason":"Invalid","message":{},)"
      R"("details":{{"group":"autoscaling.k8s.io","kind":"VerticalPodAutoscaler","name":{},"causes":[{}]}}}})",
      json_quote(fmt::format("VerticalPodAutoscaler \"{}\" is invalid: {}", name, fmt::join(lines, "; "))),
      json_quote(name), fmt::join(causes, ","));
}

}  // namespace

void JsonPatch::add(std::string_view path, std::string_view value) {
  append(fmt::format(R"({{"op":"add","path":{},"value":{}}})", json_quote(path), value));
}

void JsonPatch::remove(std::string_view path) {
  append(fmt::format(R"({{"op":"remove","path":{}}})", json_quote(path)));
}

void JsonPatch::annotate(std::string_view key, std::string_view text) {
  if (!std::exchange(annotated_, true) && !annotations_.is_object()) {
    add("/metadata/annotations", "{}");
  }
  add(annotation_path(key), json_quote(text));
}

void JsonPatch::remove_annotation(std::string_view key) {
  if (annotations_[key].present()) {
    remove(annotation_path(key));
  }
}

void JsonPatch::append(const std::string& operation) { operations_ += (operations_.empty() ? "" : ",") + operation; }

std::string encode_review(Json request, const Ruling& ruling) {
  const bool allowed = ruling.findings.errors.empty();
  std::string response = fmt::format(R"("uid":{},"allowed":{})", json_quote(abridged(request["uid"].text())), allowed);
  if (!allowed) {
    response += R"(,"status":)" + invalid_status(request, ruling.findings.errors);
  } else if (!ruling.patch.empty()) {
    response += fmt::format(R"(,"patchType":"JSONPatch","patch":"{}")", http::to_base64(ruling.patch));
  }
  std::vector<std::string> warnings;
  for (const Remark& warning : first_few(ruling.findings.warnings)) {
    warnings.push_back(json_quote(to_string(warning)));
  }
  if (!warnings.empty()) {
    response += fmt::format(R"(,"warnings":[{}])", fmt::join(warnings, ","));
  }
  return fmt::format(R"({{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{{{}}}}})", response);
}

}  // namespace snug
