#pragma once

#include <string_view>

/// The annotations that people and other programs rely on.
namespace snug::annotation {

inline constexpr std::string_view algorithm = "snug.vpa/algorithm";
inline constexpr std::string_view enrolled = "snug.vpa/enrolled";
inline constexpr std::string_view following = "snug.vpa/following";
inline constexpr std::string_view limits = "snug.vpa/limits";
inline constexpr std::string_view min_history = "snug.vpa/min-history";
inline constexpr std::string_view observed = "snug.vpa/observed";
inline constexpr std::string_view pause = "snug.vpa/pause";
inline constexpr std::string_view restore = "snug.vpa/restore";
inline constexpr std::string_view runtime = "snug.vpa/runtime";
inline constexpr std::string_view skip = "snug.vpa/skip";

// Upstream's.
inline constexpr std::string_view boost_prefix = "vpaCpuStartupBoost/";
inline constexpr std::string_view observed_containers = "vpaObservedContainers";
inline constexpr std::string_view in_place_updated = "vpaInPlaceUpdated";

}  // namespace snug::annotation
