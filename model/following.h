#pragma once

#include <optional>
#include <string>

#include "model/terms.h"

/// Requests that follow use instead of resting at the target. The limit stays with the target, so it is the limit that
/// carries the margin against kills. That is safe only where a request can go up again at no cost.
namespace snug {

/// The CPU request of a running container, before any floor. Empty if it rests at the target.
std::optional<Millicores> followed_cpu(const Container& container, const Terms& terms);

/// The same for memory, and for the container of a pod that is being created. Either may lie above the target.
std::optional<Bytes> followed_memory(const Container& container, const Terms& terms);
std::optional<Bytes> followed_memory_of_new(const Container& container, const Terms& terms);

/// Whether snug has given the container a request that follows use.
bool is_followed(const PodRecord& record, const std::string& container, Resource resource);

/// Where that request goes once it no longer follows; empty if the record does not say.
template <Unit U>
std::optional<U> resting_request(const PodRecord& record, const std::string& container);

void record_following(PodRecord& record, const std::string& container, Millicores resting);
void record_following(PodRecord& record, const std::string& container, Bytes resting);
void forget_following(PodRecord& record, const std::string& container, Resource resource);

}  // namespace snug
