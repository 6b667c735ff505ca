#include "updater/execution.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "model/sizes.h"
#include "updater/refusals.h"

namespace snug {
namespace {

using Status = Reply::Status;

constexpr std::size_t longest_message = 400;

/// Why a resize was refused, if for good. Only these known causes justify an eviction: whatever else refuses a
/// resize, such as a policy webhook, may refuse the replacement too.
std::optional<Reason> refusal_in(const Reply& reply) {
  constexpr auto causes = std::to_array<std::pair<std::string_view, Reason>>({
      {"QOS Class may not change", Reason::qos_class},
      {"memory limits cannot be decreased", Reason::limit_decrease_unsupported},
      {"without support for resize", Reason::resize_unsupported},
      {"cannot be resized", Reason::resize_unsupported},
      // For a container with `resources.claims`, though they do not change (kubernetes/kubernetes#138641).
      {"only cpu and memory resources are mutable", Reason::resize_unsupported},
      {"only supported on linux", Reason::resize_unsupported},
      {"could not find the requested resource", Reason::resize_unsupported},
  });
  const auto says = [&](std::string_view words) { return reply.message.find(words) != std::string::npos; };
  if (reply.status == Status::node_capacity) {
    return Reason::resize_infeasible;
  }
  const bool refused = reply.status == Status::forbidden || reply.status == Status::invalid;
  const bool lacks_permission = says("cannot patch resource");
  if (const auto* cause = std::ranges::find_if(causes, [&](const auto& each) { return says(each.first); });
      cause != causes.end() && (refused || reply.status == Status::not_found)) {
    return cause->second;
  }
  return refused && !lacks_permission ? std::optional(Reason::resize_refused) : std::nullopt;
}

}  // namespace

std::string side_effects(const Sizes& asked, const Pod& returned) {
  return to_string(difference(asked, sizes_of(returned)));
}

Execution::Execution(Action action, Time now)
    : action_(std::move(action)),
      now_(std::chrono::floor<std::chrono::seconds>(now)),
      resource_version_(action_.resource_version) {
  switch (action_.kind) {
    case Action::Kind::resize:
      steps_ = {Step::dry_run, Step::annotate, Step::update_pdb, Step::resize};
      break;
    case Action::Kind::evict:
      steps_ = {Step::evict};
      break;
    case Action::Kind::note:
      steps_ = {Step::annotate};
      break;
    case Action::Kind::renew:
      steps_ = {Step::update_pdb};
      break;
    case Action::Kind::release:
      // The conditional write proves that the pod is still as the plan saw it.
      steps_ = {Step::annotate, Step::update_pdb};
      break;
  }
  if (!action_.pdb_entry) {
    std::erase(steps_, Step::update_pdb);
  }
  // A refusal after the reservation would waste a share of the budget.
  if (action_.rehearsed && !action_.disrupts) {
    std::erase(steps_, Step::dry_run);
  }
}

std::optional<Call> Execution::next() const {
  if (steps_.empty()) {
    return std::nullopt;
  }
  Call call{.pod = action_.pod, .uid = action_.uid, .resource_version = resource_version_};
  switch (steps_.front()) {
    case Step::dry_run:
    case Step::resize:
      call.kind = Call::Kind::resize;
      call.dry_run = steps_.front() == Step::dry_run;
      call.sizes = difference(action_.from, action_.to);
      break;
    case Step::annotate:
      call.record = action_.record;
      call.unboosted = action_.unboosted;
      break;
    case Step::put_back:
      call.record = action_.record_on_failure;
      break;
    case Step::update_pdb:
      call.kind = Call::Kind::update_pdb;
      call.pdb_entry = *action_.pdb_entry;
      break;
    case Step::evict:
      call.kind = Call::Kind::evict;
      break;
  }
  return call;
}

void Execution::answer(const Reply& reply) {
  const Step step = steps_.front();
  steps_.pop_front();
  if (step == Step::put_back) {
    if (reply.status != Status::ok && result_ == Result::refused) {
      result_ = Result::failed;
    }
  } else if (reply.status == Status::ok) {
    succeed(step, reply);
  } else {
    steps_.clear();
    fail(step, reply);
  }
}

void Execution::succeed(Step step, const Reply& reply) {
  if (step != Step::dry_run && step != Step::annotate) {
    return;
  }
  if (reply.pod == nullptr) {
    steps_.clear();
    fail(step, {.status = Status::unavailable, .message = "the reply held no pod"});
  } else if (step == Step::annotate) {
    resource_version_ = reply.pod->resource_version;
    annotated_ = true;
  } else if (const std::string extra = side_effects(action_.to, *reply.pod); !extra.empty()) {
    refuse(Reason::side_effects, "the resize would also set " + extra);
  }
}

void Execution::fail(Step step, const Reply& reply) {
  const bool resizing = step == Step::dry_run || step == Step::resize;
  const bool reserving = step == Step::update_pdb && action_.kind == Action::Kind::resize;
  if (const auto reason = resizing ? refusal_in(reply) : std::nullopt) {
    refuse(*reason, reply.message);
  } else if (reserving && reply.status == Status::forbidden) {
    refuse(Reason::pdb_forbidden, reply.message);
  } else if (reply.status == Status::conflict || reply.status == Status::not_found) {
    result_ = Result::stale;
    if (annotated_ && action_.kind == Action::Kind::resize) {
      steps_ = {Step::put_back};
    }
  } else if (resizing || reserving || step == Step::evict) {
    const bool by_budget = step == Step::evict && reply.message.find("disruption budget") != std::string::npos;
    postpone(by_budget ? Reason::pdb_exhausted : Reason::api_error, reply.message);
  } else {
    result_ = Result::failed;
    problem_ = Hold{Reason::api_error, action_.pod.name, reply.message};
  }
}

void Execution::refuse(Reason reason, const std::string& message) {
  remember(action_.record_on_failure, {.reason = reason,
                                       .asked = difference(action_.from, action_.to),
                                       .at = now_,
                                       .inputs = action_.inputs,
                                       .message = message.substr(0, longest_message)});
  result_ = Result::refused;
  problem_ = Hold{reason, action_.pod.name, message};
  steps_ = {Step::put_back};
}

void Execution::postpone(Reason reason, const std::string& message) {
  auto& failures = action_.record_on_failure.failures;
  failures = Failures{.reason = reason,
                      .last = now_,
                      .count = failures ? one_more(failures->count) : 1,
                      .message = message.substr(0, longest_message)};
  result_ = Result::failed;
  problem_ = Hold{reason, action_.pod.name, message};
  steps_ = {Step::put_back};
}

}  // namespace snug
