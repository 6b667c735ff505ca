#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/kube/request.h"
#include "model/pod.h"
#include "model/vpa.h"
#include "updater/execution.h"

/// The writes that the loops send. Each is valid only for the version of the object that it was decided on.
namespace snug {

kube::Request write_conditions(const Vpa& vpa, const std::vector<Condition>& conditions);

kube::Request write_recommendation(const Vpa& vpa, const Recommendation& recommendation,
                                   const std::vector<Condition>& conditions);

/// By key. No value removes the annotation.
using Annotations = std::map<std::string_view, std::optional<std::string>>;

kube::Request write_annotations(const Vpa& vpa, const Annotations& annotations);

/// `pod` tells init containers from the others.
kube::Request request_for(const Call& call, const Pod& pod);

Reply::Status status_of(const kube::Reply& reply);

}  // namespace snug
