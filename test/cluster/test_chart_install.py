"""The chart on the real API server."""

import http.client
import json
import ssl
from contextlib import closing

import pytest

from support.api import ApiError, manifest, path_of
from support.chart import CHART, of_kind, render
from support.namespace import Namespace
from support.waiting import eventually

EVERYTHING_BUILT_IN = {"networkPolicy": {"enabled": True}, "grafanaDashboard": {"enabled": True}}


class Release:
    """In a namespace that enforces the restricted Pod Security level. Its webhook covers only `ns`."""

    def __init__(self, home: Namespace, ns: Namespace, tmp_path):
        self.home = home
        self.name = f"snug-{home.name}"
        self.values = {"vpaObjectNamespace": ns.name}
        self._file = tmp_path / "values.json"
        home.patch({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}})

    def helm(self, command, **values):
        self._file.write_text(json.dumps({**self.values, **values}))
        return self.home.cluster.helm(command, self.name, CHART, "-n", self.home.name, "-f", self._file)

    def uninstall(self):
        self.home.cluster.helm("uninstall", self.name, "-n", self.home.name, "--ignore-not-found")

    def ready_replicas(self):
        return {each["metadata"]["name"]: each["status"].get("readyReplicas") for each in self.home.items("Deployment")}

    def may(self, account, verb, resource, namespace="", group="", name=""):
        resource, _, subresource = resource.partition("/")
        asked = dict(verb=verb, resource=resource, subresource=subresource, namespace=namespace, group=group, name=name)
        spec = {"user": f"system:serviceaccount:{self.home.name}:{self.name}{account}", "resourceAttributes": asked}
        review = manifest("SubjectAccessReview", "", apiVersion="authorization.k8s.io/v1", spec=spec)
        return self.home.api.create(review)["status"]["allowed"]


@pytest.fixture
def release(ns, new_namespace, tmp_path):
    release = Release(new_namespace(), ns, tmp_path)
    yield release
    release.uninstall()


def test_install_upgrade_and_uninstall_where_the_crds_already_exist(ns, release):
    vpa = ns.vpa(ns.workload("web", replicas=1))
    checkpoint = ns.create(manifest("VerticalPodAutoscalerCheckpoint", "web-app", status={"totalSamplesCount": 7}))

    notes = release.helm("install", **EVERYTHING_BUILT_IN)
    eventually(lambda: release.ready_replicas() == {release.name: 2})
    assert len({pod["spec"]["nodeName"] for pod in release.home.items("Pod")}) == 2
    assert "--set prometheusStackRelease=" in notes
    [next_command] = [line.split() for line in notes.splitlines() if "kubectl rollout" in line]
    assert "successfully rolled out" in ns.cluster.kubectl(*next_command[1:])

    release.helm(
        "upgrade", splitRoles=True, admissionController={"mutatingWebhookConfiguration": {"failurePolicy": "Fail"}}
    )
    roles = ["recommender", "updater", "admission-controller"]
    eventually(lambda: release.ready_replicas() == {f"{release.name}-{role}": 2 for role in roles})
    with pytest.raises(ApiError, match="failed calling webhook"):
        ns.pod("unserved")

    release.uninstall()
    eventually(lambda: ns.pod("after"))
    assert checkpoint.get()["status"] == {"totalSamplesCount": 7} and vpa.get()
    for kind in ("ClusterRole", "ClusterRoleBinding", "MutatingWebhookConfiguration", "Role", "Secret", "Service"):
        assert not ns.api.items(path_of(kind), labelSelector=f"app.kubernetes.io/instance={release.name}")


def enforce_as_aks(api, path):
    """What AKS's admissions enforcer does to every webhook that has not opted out."""
    stored = api.get(path)
    if stored["metadata"].get("annotations", {}).get("admissions.enforcer/disabled") != "true":
        expressions = stored["webhooks"][0]["namespaceSelector"].setdefault("matchExpressions", [])
        for key, value in (("control-plane", "true"), ("kubernetes.azure.com/managedby", "aks")):
            if (wanted := {"key": key, "operator": "NotIn", "values": [value]}) not in expressions:
                expressions.append(wanted)
    return api.request("PUT", path, stored, fieldManager="admissionsenforcer")["webhooks"]


@pytest.mark.parametrize("scoped", [False, True], ids=["all namespaces", "one namespace"])
def test_on_aks_an_upgrade_neither_conflicts_nor_changes_the_webhook(ns, release, scoped):
    only_its_own = {"mutatingWebhookConfiguration": {"objectSelector": {"matchLabels": {"test": ns.name}}}}
    values = dict(vpaObjectNamespace=ns.name if scoped else "", replicas=0, admissionController=only_its_own)
    path = path_of("MutatingWebhookConfiguration", f"{release.name}-webhook-config")
    release.helm("install", **values)
    enforced = enforce_as_aks(ns.api, path)

    release.helm("upgrade", **values)
    assert ns.api.get(path)["webhooks"] == enforced
    assert "kubernetes.azure.com/managedby" in json.dumps(enforced[0]["namespaceSelector"])


def test_the_flow_schema_takes_snugs_leases_and_nothing_else_out_of_the_common_queue(ns, release):
    cluster, home = ns.cluster, release.home.name
    levels = ns.api.items("/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations")
    names = {each["metadata"]["uid"]: each["metadata"]["name"] for each in levels}
    tls = ssl.create_default_context(cafile=cluster.authority.certificate)

    def level_of(path):
        with closing(http.client.HTTPSConnection("127.0.0.1", cluster.port, context=tls, timeout=60)) as connection:
            connection.request("GET", path, headers={"Authorization": f"Bearer {cluster.token(home, release.name)}"})
            return names[connection.getresponse().headers["X-Kubernetes-PF-PriorityLevel-UID"]]

    leases = [path_of("Lease", name, home) for name in (release.name, f"{release.name}-admission")]
    release.helm("install", replicas=0)
    assert {level_of(each) for each in leases} == {"workload-low"}

    release.helm("upgrade", replicas=0, flowSchema={"enabled": True})
    eventually(lambda: {level_of(each) for each in leases} == {"leader-election"})
    assert level_of(path_of("Pod", namespace=ns.name)) == "workload-low"


def test_the_webhook_fails_open(ns, release):
    release.helm("install")

    assert len(ns.workload("web", replicas=2).pods()) == 2


def test_even_a_webhook_that_fails_closed_lets_snugs_own_pods_start(release):
    closed = {"mutatingWebhookConfiguration": {"failurePolicy": "Fail"}}
    release.helm("install", vpaObjectNamespace=release.home.name, replicas=0, admissionController=closed)
    release.helm("upgrade", vpaObjectNamespace=release.home.name, admissionController=closed)

    eventually(lambda: release.ready_replicas() == {release.name: 2})
    with pytest.raises(ApiError, match="failed calling webhook"):
        release.home.pod("another")


def test_each_role_has_only_its_own_rights_and_only_in_its_scope(ns, release):
    release.helm("install", splitRoles=True)
    accounts = ["-recommender", "-updater", "-admission-controller"]

    def who_may(*request, **more):
        return [account for account in accounts if release.may(account, *request, **more)]

    eventually(lambda: who_may("list", "pods", ns.name) == accounts)
    assert who_may("create", "pods/eviction", ns.name) == ["-updater"]
    assert who_may("patch", "pods/resize", ns.name) == ["-updater"]
    assert who_may("watch", "events", ns.name) == ["-recommender", "-updater"]
    assert who_may("delete", "verticalpodautoscalercheckpoints", ns.name, "autoscaling.k8s.io") == ["-recommender"]
    assert who_may("get", "secrets", release.home.name, name=f"{release.name}-tls") == ["-admission-controller"]
    assert who_may("get", "secrets", release.home.name, name="another") == []
    assert who_may("list", "leases", "kube-system", "coordination.k8s.io") == []
    assert who_may("list", "pods", "default") == who_may("delete", "pods", ns.name) == []


def test_applying_the_rendered_chart_again_changes_nothing(ns, new_namespace):
    home = new_namespace()
    name = f"snug-{home.name}"

    def kubectl(*command):
        items = render(name, home.name, {"vpaObjectNamespace": ns.name, **EVERYTHING_BUILT_IN})
        return ns.cluster.kubectl(
            *command, "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
        )

    def apply():
        stored = json.loads(kubectl("apply", "--server-side", "-o", "json"))["items"]
        return [{**each, "status": None, "metadata": each["metadata"].get("generation")} for each in stored]

    try:
        apply()
        # What snug itself writes.
        bundle = [{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "Q0E="}]
        ns.api.patch(path_of("MutatingWebhookConfiguration", f"{name}-webhook-config"), bundle, "json")
        ns.api.patch(path_of("Secret", f"{name}-tls", home.name), {"data": {"ca.crt": "Q0E="}})
        eventually(lambda: home.items("Deployment")[0]["status"].get("readyReplicas") == 2)

        first, second = apply(), apply()
        assert first == second and kubectl("diff", "--server-side") == ""
        assert of_kind(second, "Secret")[0]["data"] == {"ca.crt": "Q0E="}
        assert of_kind(second, "MutatingWebhookConfiguration")[0]["webhooks"][0]["clientConfig"]["caBundle"] == "Q0E="
    finally:
        kubectl("delete", "--wait=false", "--ignore-not-found")
