"""SizingPolicies, and the VPAs that they create."""

from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from support.api import Json, manifest, path_of
from support.handles import Handle, Vpa, Workload
from support.namespace import Namespace
from support.waiting import eventually


def by_name(*names: str) -> Json:
    return {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "In", "values": list(names)}]}


def sizing_policy(ns: Namespace, name: str = "policy", **spec: Any) -> Handle:
    """For this namespace alone, unless it has a `namespaceSelector`."""
    return ns.create(
        manifest("SizingPolicy", f"{ns.name}-{name}", spec={"namespaceSelector": by_name(ns.name), **spec})
    )


def status_of(policy: Handle) -> Json:
    """Asserts that it is of the latest spec, so `eventually` waits for that."""
    current = policy.get()
    assert current.get("status", {}).get("observedGeneration") == current["metadata"]["generation"], current
    return dict(current["status"])


def modes(ns: Namespace) -> dict[str, str]:
    """Of each VPA, by name."""
    vpas = ns.items("VerticalPodAutoscaler")
    return {each["metadata"]["name"]: each["spec"]["updatePolicy"]["updateMode"] for each in vpas}


def enrolled_name(workload: Handle) -> str:
    return f"{workload.name}-{workload.reference['kind'].lower()}-snug"


def enrolled_vpa(workload: Workload) -> Vpa:
    """Waits for it."""
    path = path_of("VerticalPodAutoscaler", enrolled_name(workload), workload.namespace)
    return Vpa(workload.api, eventually(lambda: workload.api.get(path)))


def window(opens_in: timedelta, zone: str = "Asia/Kathmandu") -> Json:
    """Two hours from then, on that day of the week alone."""
    start = datetime.now(ZoneInfo(zone)) + opens_in
    end = start + timedelta(hours=2)
    return {"days": [f"{start:%a}"], "from": f"{start:%H:%M}", "to": f"{end:%H:%M}", "timeZone": zone}
