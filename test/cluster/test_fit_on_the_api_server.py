"""Random results of `fit`, judged by the API server's own validation, LimitRanges and quotas."""

import json
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.api import ApiError, manifest, path_of
from support.processes import run
from support.snug import BINARY
from support.waiting import eventually

SEEDS = os.environ.get("SNUG_FIT_SEEDS", "300")


def refusal(request):
    try:
        request()
    except ApiError as error:
        assert error.code in (403, 422), error
        return json.loads(error.body)["message"]
    return None


class Sample:
    """A namespace with one running pod, and LimitRanges and quotas that came after it."""

    def __init__(self, api, line):
        self.api = api
        self.given = json.loads(line)
        self.ns = f"seed-{self.given['seed']}"

    def create(self, kind, name, dry_run=False, annotations={}, **fields):
        body = manifest(kind, name, metadata={"namespace": self.ns, "annotations": annotations}, **fields)
        return self.api.create(body, **({"dryRun": "All"} if dry_run else {}))

    def pod(self, name, spec, dry_run=False):
        sandbox = {"runtimeClassName": "sandbox"} if spec["overhead"] else {}
        return self.create("Pod", name, dry_run, spec={**spec, **sandbox, "schedulerName": "none"})

    def set_up(self):
        """False for the rare LimitRange that contradicts itself."""
        self.api.create(manifest("Namespace", self.ns))
        spec = self.pod("running", self.given["running"])["spec"]
        status = {"phase": "Running"}
        for specs, statuses in [("initContainers", "initContainerStatuses"), ("containers", "containerStatuses")]:
            status[statuses] = [status_of(each, specs == "containers") for each in spec.get(specs, [])]
        self.api.patch(path_of("Pod", "running", self.ns) + "/status", {"status": status})
        for quota in self.given["quotas"]:
            hard = {f"{side}.{name}": value for side, values in quota["hard"].items() for name, value in values.items()}
            hard["pods"] = "10"  # Shows when the running pod has been counted.
            scopes = [quota["scope"]] if quota["scope"] else []
            counted = quota["scope"] in ("", "Terminating" if "activeDeadlineSeconds" in spec else "NotTerminating")
            expected = {"pods": str(int(counted))}
            self.create("ResourceQuota", quota["name"], annotations=expected, spec={"hard": hard, "scopes": scopes})
        limits = [
            {**each, "maxLimitRequestRatio": {name: ratio for name, ratio in each.pop("ratios").items() if ratio}}
            for each in self.given["limits"]
        ]
        return not limits or not refusal(lambda: self.create("LimitRange", "limits", spec={"limits": limits}))

    def resize_refusal(self):
        change = {"spec": {name: self.given["resized"][name] for name in ("initContainers", "containers")}}
        path = path_of("Pod", "running", self.ns) + "/resize"
        return refusal(lambda: self.api.patch(path, change, "strategic", dryRun="All"))

    def create_refusal(self, which):
        return refusal(lambda: self.pod("new", self.given[which], dry_run=True))


def counts_its_pod(quota):
    expected = quota["metadata"]["annotations"]["pods"]
    return quota["status"].get("used", {}).get("pods") == expected


def status_of(container, regular):
    runs = regular or "restartPolicy" in container
    return {
        **{field: container[field] for field in ("name", "image", "resources")},
        "allocatedResources": container["resources"].get("requests", {}),
        "state": {"running": {}} if runs else {"terminated": {"exitCode": 0}},
    }


@pytest.mark.private_cluster(
    crds=False,
    metrics=False,
    nodes=(),
    apiserver_flags=["--disable-admission-plugins=ServiceAccount"],
    # A quota that is counted before the controller has seen the pod is put right only by the next full count.
    controller_manager_flags=["--resource-quota-sync-period=3s"],
)
def test_no_result_of_fit_is_refused(cluster):
    api = cluster.api
    overhead = {"podFixed": {"cpu": "50m", "memory": "64Mi"}}
    api.create(manifest("RuntimeClass", "sandbox", handler="vm", overhead=overhead))
    drawn = [Sample(api, line) for line in run([BINARY.with_name("fit_samples"), SEEDS]).splitlines()]

    with ThreadPoolExecutor(4) as pool:

        def by_seed(check, samples):
            return {each.given["seed"]: result for each, result in zip(samples, pool.map(check, samples)) if result}

        samples = [each for each, usable in zip(drawn, list(pool.map(Sample.set_up, drawn))) if usable]
        quotas = path_of("ResourceQuota")
        eventually(lambda: all(counts_its_pod(each) for each in api.items(quotas)))

        # The server refuses just the unsized pods that snug expects it to.
        refused = {each.given["seed"] for each in samples if not each.given["template_admitted"]}

        def constraints_are_in_force():
            assert by_seed(lambda each: each.create_refusal("template"), samples).keys() ^ refused == set()
            return True

        eventually(constraints_are_in_force, timeout=120)

        # Before 1.36 a pod with pod-level resources takes no resize at all, and the updater sends none.
        resizes = [each for each in samples if each.given["resized"] and not each.given["template"]["resources"]]
        # A quota never shrinks a pod, so one with no room for the template may have none for the result.
        sized = [each for each in samples if each.given["created"]]
        no_room = [each for each in sized if not each.given["created_admitted"]]
        creates = [each for each in sized if each.given["created_admitted"]]

        assert by_seed(Sample.resize_refusal, resizes) == {}
        assert by_seed(lambda each: each.create_refusal("created"), creates) == {}
        for each in no_room:
            assert each.given["seed"] in refused and "exceeded quota" in each.create_refusal("created")
    print(f"{len(resizes)} resizes, {len(creates)} creates, {len(no_room)} with no room")
    assert min(len(resizes), len(creates)) >= 150 and len(refused) >= 20
    for judged in (resizes, creates):
        rules = Counter(rule for each in judged for rule in each.given["rules"])
        assert min(rules["Keep"], rules["Fit"], rules["Proportional"]) >= 50
