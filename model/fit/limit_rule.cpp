#include "model/fit/limit_rule.h"

#include <algorithm>

#include "model/kill.h"
#include "model/own_size.h"

namespace snug {
namespace {

Bytes need_of(Bytes peak) { return std::max(peak * 2, peak + 256_Mi); }
Millicores need_of(Millicores peak) { return std::max(peak * 2, 1_cores); }

Bytes rounded(Bytes limit) { return whole_mebibytes(limit); }
Millicores rounded(Millicores limit) { return limit; }

template <Unit U>
U in_template_ratio(U request, const LimitFacts<U>& facts) {
  if (facts.template_request <= U{} || facts.template_request >= facts.template_limit) {
    return request;
  }
  return scale_down(request, facts.template_limit.count(), facts.template_request.count());
}

Millicores headroom(const LimitFacts<Millicores>& facts) {
  return std::min(in_template_ratio(facts.target, facts), facts.target * 2);
}

Bytes headroom(const LimitFacts<Bytes>& facts) {
  return std::max(facts.target, whole_mebibytes(scale_up(facts.peak, 6, 5)));
}

template <Unit U>
U with_margin(U need) {
  return rounded(scale_up(need, 11, 10));
}

/// `limit`, or what `Fit` would lower it to. Only a fall of a fifth is worth making.
template <Unit U>
U fallen(U limit, const LimitFacts<U>& facts) {
  return facts.need && with_margin(*facts.need) < scale_down(limit, 4, 5) ? with_margin(*facts.need) : limit;
}

/// Where the limit rests while nothing raises it.
template <Unit U>
U resting(const LimitFacts<U>& facts) {
  const U limit = fallen(facts.present, facts);
  if (facts.rule == LimitRule::fit && facts.need) {
    return limit >= *facts.need ? limit : std::max(limit, fallen(facts.template_limit, facts));
  }
  return std::max(limit, facts.returns ? facts.template_limit : std::min(facts.template_limit, facts.present));
}

template <Unit U>
U proportional(U request, const LimitFacts<U>& facts) {
  if (facts.template_limit <= U{}) {
    return std::max({request, facts.present, facts.least});
  }
  const U most = facts.max_allowed
                     ? std::max({in_template_ratio(*facts.max_allowed, facts), facts.template_limit, facts.present})
                     : U::max();
  return std::max(in_template_ratio(request, facts), std::min(facts.least, most));
}

void add_kills(LimitFacts<Millicores>& /*facts*/, const Container& /*container*/, const Terms& /*terms*/) {}

/// Page cache fills any limit, so use alone proves no need of more than half as much again.
void add_kills(LimitFacts<Bytes>& facts, const Container& container, const Terms& terms) {
  const ContainerPolicy& policy = policy_for(terms.vpa, container.name);
  const ContainerObserved observed = observed_for(terms.vpa, terms.pod, container.name);
  Bytes called_for = observed.kill_limit.value_or(0_B);
  Bytes most_today = observed.leak_cap.value_or(Bytes::max());
  facts.after_kill = terms.now < observed.kill_limit_until ? called_for : 0_B;
  if (const Raises* own = find_in(terms.pod_record.raises, container.name); own != nullptr && own->kills > 0) {
    const Bytes own_cap = leak_cap(own->first_limit, facts.template_limit);
    called_for = std::max(called_for, std::min(bumped(own->last_hit, policy, terms.settings), own_cap));
    if (!policy.max_allowed.memory && terms.now < own->since + std::chrono::hours(24)) {
      most_today = std::min(most_today, own_cap);
    }
  }
  const Bytes base = std::max(facts.template_limit, called_for);
  facts.cap =
      std::max({std::min(scale_down(base, 3, 2), most_today), facts.present, or_zero<Bytes>(policy.min_allowed)});
}

}  // namespace

template <Unit U>
LimitFacts<U> limit_facts(const Container& container, const Terms& terms, U present, U least, U used) {
  const Vpa& vpa = terms.vpa;
  const ContainerPolicy& policy = policy_for(vpa, container.name);
  const ContainerObserved observed = observed_for(vpa, terms.pod, container.name);
  const Template origin = template_of(container, terms);
  const LimitRule rule = terms.settings.limit_rules.of<U>();
  const Resources& size = rule == LimitRule::proportional ? origin.ratio : origin.proven;
  LimitFacts<U> facts{
      .rule = rule,
      .template_request = or_zero<U>(size.requests),
      .template_limit = or_zero<U>(size.limits),
      .present = present,
      .least = least,
      .target = std::max(or_zero<U>(target_for(vpa, terms.pod, container.name)), or_zero<U>(policy.min_allowed)),
      .peak = std::max(or_zero<U>(observed.peak), used),
      // Until the recommender has named its algorithm, the default may yet turn out to be `Proportional`.
      .returns = vpa.observed || terms.settings.limits.of<U>(),
      .max_allowed = max_allowed<U>(policy, terms.settings)};
  if (observed.peak.of<U>() && observed.long_history.of<U>() && !observed.young) {
    facts.need = need_of(std::max(*observed.peak.of<U>(), used));
  }
  add_kills(facts, container, terms);
  return facts;
}

template <Unit U>
U limit_for(U request, const LimitFacts<U>& facts) {
  if (facts.rule == LimitRule::proportional) {
    return proportional(request, facts);
  }
  const U risen = std::max({std::min(std::max(headroom(facts), request), facts.cap), facts.least, facts.after_kill});
  const U most = std::max({facts.max_allowed.value_or(U::max()), facts.template_limit, facts.present});
  return std::max(resting(facts), std::min(risen, most));
}

template <Unit U>
U least_by_rule(const LimitFacts<U>& facts) {
  return facts.rule == LimitRule::proportional ? U{} : std::min(resting(facts), facts.template_limit);
}

template LimitFacts<Millicores> limit_facts(const Container&, const Terms&, Millicores, Millicores, Millicores);
template LimitFacts<Bytes> limit_facts(const Container&, const Terms&, Bytes, Bytes, Bytes);
template Millicores limit_for(Millicores, const LimitFacts<Millicores>&);
template Bytes limit_for(Bytes, const LimitFacts<Bytes>&);
template Millicores least_by_rule(const LimitFacts<Millicores>&);
template Bytes least_by_rule(const LimitFacts<Bytes>&);

}  // namespace snug
