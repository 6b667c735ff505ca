"""New pods, as the API server stores them after the webhook."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from support.api import manifest, path_of
from support.faulty_proxy import proxy_for
from support.handles import Pod, size
from support.manifests import container
from support.relay import Relay
from support.snug import Snug
from support.waiting import consistently, eventually
from support.webhook import HELD_BACK, admitting, let_pods_come

ALONE = "--roles=admission"
TARGET = {"cpu": "400m", "memory": "512Mi"}
SIZED = size("400m", "512Mi")
AS_GIVEN = size("100m", "128Mi")


def idle(ns, name, *containers, target=TARGET, workload={}, **vpa):
    """A Deployment with no pods, and its VPA."""
    made = ns.workload(name, *containers, replicas=0, wait=False, **workload)
    handle = ns.vpa(made, **vpa)
    if target:
        handle.recommend(**target)
    return made, handle


def new_pod(ns, workload, *injected, owner=None, **metadata):
    """A dry run of a pod from the workload's template."""
    template = workload.get()["spec"]["template"]
    template["spec"]["containers"] += injected
    reference = {**workload.reference, "uid": workload.uid, "controller": True, **(owner or {})}
    template["metadata"] |= {"namespace": ns.name, "ownerReferences": [reference], **metadata}
    return Pod(ns.api.create(manifest("Pod", "new", **template), dryRun="All"))


@dataclass
class Case:
    """CPU and memory, each as request/limit."""

    given: tuple
    expected: tuple
    target: dict = field(default_factory=lambda: TARGET)
    policy: dict = field(default_factory=dict)
    vpa: dict = field(default_factory=dict)
    fields: dict = field(default_factory=dict)


def check(ns, snug, cases, *flags):
    workloads = {}
    for name, case in cases.items():
        app = container("app", *case.given, **case.fields)
        workloads[name], _ = idle(ns, name, app, target=case.target, policies=[case.policy], **case.vpa)
    admitting(snug.start(ALONE, *flags))
    pods = {name: new_pod(ns, workload) for name, workload in workloads.items()}
    assert {name: pod.spec_size() for name, pod in pods.items()} == {
        name: size(*case.expected) for name, case in cases.items()
    }
    return pods


SMALL = ("100m", "128Mi")
LIMITED = ("100m/200m", "128Mi/256Mi")
REQUESTS_ONLY = {"controlledValues": "RequestsOnly"}


def test_a_new_pod_gets_the_target_within_its_policy(ns, snug):
    cores = {"annotations": {"vpa-post-processor.kubernetes.io/app_integerCPU": "true"}}
    probed = {"livenessProbe": {"tcpSocket": {"port": 80}}}
    heap = {"env": {"JAVA_TOOL_OPTIONS": "-Xmx2g"}}
    bounds = {"minAllowed": {"cpu": "500m"}, "maxAllowed": {"memory": "300Mi"}}
    modes = ["Initial", "Recreate", "Auto", "InPlaceOrRecreate", "InPlace", None]
    cases = {
        **{f"mode-{mode}".lower(): Case(SMALL, ("400m", "512Mi"), vpa={"mode": mode}) for mode in modes},
        "mode-off": Case(SMALL, SMALL, vpa={"mode": "Off"}),
        "container-off": Case(SMALL, SMALL, policy={"mode": "Off"}),
        "no-advice": Case(LIMITED, LIMITED, target={}),
        "no-advice-no-requests": Case((None, None), (None, None), target={}),
        "no-requests": Case((None, None), ("400m", "512Mi")),
        "partial-advice": Case(LIMITED, ("400m/800m", "128Mi/256Mi"), target={"cpu": "400m"}),
        "ratio": Case(LIMITED, ("400m/800m", "512Mi/1Gi")),
        "equal": Case(("100m/100m", "/128Mi"), ("400m/400m", "512Mi/512Mi")),
        "requests-only": Case(("100m/1", "128Mi/256Mi"), ("400m/1", "256Mi/256Mi"), policy=REQUESTS_ONLY),
        "bounds": Case(SMALL, ("500m", "300Mi"), policy=bounds),
        "only-cpu": Case(LIMITED, ("400m/800m", "128Mi/256Mi"), policy={"controlledResources": ["cpu"]}),
        "whole-bytes": Case((None, "768Mi/1Gi"), (None, "548861636/731815514"), target={"memory": "548861636"}),
        "least-rounds-up": Case(SMALL, ("400m", "1288490189"), policy={"minAllowed": {"memory": "1.2Gi"}}),
        "most-rounds-down": Case(SMALL, ("400m", "322122547"), policy={"maxAllowed": {"memory": "0.3Gi"}}),
        "steep-ratio": Case(
            ("20m/1", "512Mi/4Gi"), ("1/50", "4066212754/32529702032"), target={"cpu": "1", "memory": "4066212754"}
        ),
        "too-little": Case(SMALL, ("100m", "16Mi"), target={"memory": "1Mi"}),
        "whole-cores": Case(("3/3", "1Gi/1Gi"), ("4/4", "1Gi/1Gi"), target={"cpu": "3850m"}, vpa=cores),
        "room-to-boot": Case(("50m/200m", None), ("50m/200m", None), target={"cpu": "15m"}, fields=probed),
        "jvm": Case((None, "3Gi/3Gi"), (None, "2560Mi/2560Mi"), target={"memory": "1Gi"}, fields=heap),
    }
    pods = check(ns, snug, cases)

    assert pods["whole-bytes"]["spec"]["containers"][0]["resources"]["limits"] == {"memory": "731815514"}
    assert {name: pods[name].annotations.get("vpaUpdates") for name in ("only-cpu", "bounds", "no-advice")} == {
        "only-cpu": "Pod resources updated by only-cpu: container 0: cpu request, cpu limit",
        "bounds": "Pod resources updated by bounds: container 0: cpu capped to minAllowed, "
        "memory capped to maxAllowed, cpu request, memory request",
        "no-advice": None,
    }
    assert pods["no-advice"].annotations["vpaObservedContainers"] == "app"
    assert pods["mode-off"].annotations == {}
    assert snug.metric("vpa_admission_controller_admission_pods_total", applied="true") == len(cases) - 1
    reviews = "vpa_admission_controller_admission_latency_seconds_count"
    assert snug.metric(reviews, resource="Pod", status="skipped") == 1


def test_a_boost_multiplies_or_adds_up_to_its_cap(ns, snug):
    def boost(mode="Initial", **cpu):
        return {"mode": mode, "spec": {"startupBoost": {"cpu": cpu} if cpu else {}}}

    thrice = {"type": "Factor", "factor": 3}
    cases = {
        "factor": Case(LIMITED, ("1200m/2400m", "512Mi/1Gi"), vpa=boost(**thrice)),
        "quantity": Case(SMALL, ("900m", "512Mi"), vpa=boost(type="Quantity", quantity="500m")),
        "mode-off": Case(SMALL, ("1200m", "128Mi"), vpa=boost("Off", **thrice)),
        "no-advice": Case(SMALL, ("300m", "128Mi"), target={}, vpa=boost(**thrice)),
        "container-off": Case(SMALL, SMALL, policy={"mode": "Off"}, vpa=boost(**thrice)),
        "capped": Case(SMALL, ("2", "512Mi"), vpa=boost(type="Factor", factor=10)),
        "past-max": Case(SMALL, ("600m", "512Mi"), policy={"maxAllowed": {"cpu": "200m"}}, vpa=boost(**thrice)),
        "fixed-limit": Case(("100m/1", "128Mi"), ("999m/1", "512Mi"), policy=REQUESTS_ONLY, vpa=boost(**thrice)),
        "no-cpu": Case(SMALL, ("400m", "512Mi"), vpa=boost()),
    }
    pods = check(ns, snug, cases, "--max-allowed-cpu-boost=2")

    before = json.loads(pods["factor"].annotations["vpaCpuStartupBoost/app"])
    assert before == container("app", *LIMITED)["resources"]
    assert "vpaCpuStartupBoost/app" not in pods["container-off"].annotations


def test_a_limit_range_outranks_the_policy_and_the_limit_gives_way_first(ns, snug):
    ns.limit_range(
        {"min": {"cpu": "50m"}, "max": {"memory": "2560Mi"}, "default": {"cpu": "1"}, "defaultRequest": {"cpu": "500m"}}
    )
    too_low = {"maxAllowed": {"cpu": "20m"}}
    bounded = {"minAllowed": {"memory": "768Mi"}, "maxAllowed": {"memory": "1536Mi"}}
    cases = {
        "least": Case(LIMITED, ("50m/100m", "128Mi/256Mi"), target={"cpu": "10m"}, policy=too_low),
        "most": Case(LIMITED, ("100m/200m", "2560Mi/2560Mi"), target={"memory": "8Gi"}),
        "steep-ratio": Case(("100m/200m", "64Mi/1Gi"), ("400m/800m", "768Mi/2560Mi"), policy=bounded),
        "defaults": Case((None, "128Mi/256Mi"), ("400m/800m", "512Mi/1Gi")),
    }
    pods = check(ns, snug, cases)

    assert "cpu capped to fit Min in container LimitRange" in pods["least"].annotations["vpaUpdates"]
    assert "memory capped to fit Max in container LimitRange" in pods["most"].annotations["vpaUpdates"]


def test_containers_share_a_pods_limit_range_with_one_that_has_no_recommendation(ns, snug):
    ns.limit_range({"type": "Pod", "min": {"memory": "200Mi"}, "max": {"cpu": "1"}})
    pair = [container(name, "100m/100m", "128Mi") for name in ("app", "plain")]
    web, vpa = idle(ns, "web", *pair, target={"cpu": "2", "memory": "20Mi"})
    vpa.recommend("foreign", cpu="3", memory="3Gi")
    admitting(snug.start(ALONE))

    pod = new_pod(ns, web)
    assert [pod.spec_size("app"), pod.spec_size("plain")] == [size("900m/900m", "72Mi"), size("100m/100m", "128Mi")]


def test_all_replicas_and_a_rollout_fit_a_quota_that_the_limit_ratio_would_break(ns, snug):
    ns.quota({"limits.memory": "4Gi"})
    web = ns.workload("web", container(memory="64Mi/512Mi"), replicas=3, pod_spec=HELD_BACK, wait=False)
    ns.vpa(web).recommend(**TARGET)
    admitting(snug.start(ALONE))

    let_pods_come(ns)
    assert {pod.spec_size().memory for pod in web.wait_ready()} == {SIZED.memory}
    old = {pod.uid for pod in web.pods()}
    web.roll_out()
    eventually(lambda: not old & {pod.uid for pod in web.pods()})
    assert {pod.spec_size().memory for pod in web.wait_ready()} == {SIZED.memory}


def test_the_first_pod_leaves_the_quota_to_the_rest_when_the_news_of_a_scale_up_is_late(ns, snug):
    ns.quota({"requests.cpu": "400m"})
    web, _ = idle(ns, "web")
    with proxy_for(snug) as proxy:
        admitting(snug.start(ALONE))
        proxy.watch_faults = {"deployments": "silent", "replicasets": "silent"}

        web.scale(3)

        assert [pod.spec_size() for pod in web.wait_ready()] == [size("100m", "512Mi")] * 3


def test_the_whole_pod_fits_the_largest_node_unless_a_larger_one_is_declared(ns, snug):
    ns.node(memory="64Gi")
    ns.workload("agent", container(memory="1Gi"), kind="DaemonSet")
    sandbox = ns.create(manifest("RuntimeClass", ns.name, handler="vm", overhead={"podFixed": {"memory": "2Gi"}}))
    spec = {"pod_spec": {"runtimeClassName": sandbox.name}}
    web, _ = idle(ns, "web", container(), container("plain", memory="1Gi"), target={"memory": "70Gi"}, workload=spec)
    admitting(snug.start(ALONE))

    web.scale(1)
    assert web.wait_ready()[0].spec_size() == size("100m", "60Gi")

    snug.stop()
    admitting(snug.start(ALONE, "--larger-nodes=32/128Gi"))
    assert new_pod(ns, web).spec_size() == size("100m", "70Gi")


def test_sidecars_and_skipped_containers_are_left_alone_unless_a_policy_names_them(ns, snug):
    inits = {"pod_spec": {"initContainers": [container("setup"), container("proxy", restartPolicy="Always")]}}
    names = ["app", "worker", "setup", "proxy", "injected"]
    each_by_name = [{"containerName": name} for name in names]
    made = {
        "plain": idle(ns, "plain", container(), container("worker"), workload=inits, policies=[{}]),
        "named": idle(ns, "named", container(), container("worker"), workload=inits, policies=each_by_name),
    }
    for _, vpa in made.values():
        for name in names:
            vpa.recommend(name, **TARGET)
    admitting(snug.start(ALONE))

    def sized(workload, **annotations):
        pod = new_pod(ns, made[workload][0], container("injected"), annotations=annotations)
        assert {pod.spec_size(name) for name in names} <= {SIZED, AS_GIVEN}
        return [name for name in names if pod.spec_size(name) == SIZED]

    assert sized("plain") == ["app", "worker"]
    assert sized("named") == ["app", "worker", "proxy", "injected"]
    assert sized("plain", **{"snug.vpa/skip": "worker, other"}) == ["app"]
    assert sized("named", **{"snug.vpa/skip": "true"}) == []
    # As a pod that is restored from a backup, or whose author made them up.
    assert sized("plain", vpaObservedContainers="worker", **{"snug.vpa/state": "{"}) == ["app", "worker"]


def test_an_hpa_on_utilisation_keeps_its_resource_and_a_pause_keeps_the_last_size(ns, snug):
    def scaled(name, **target):
        web, _ = idle(ns, name)
        metric = {"type": "Resource", "resource": {"name": "cpu", "target": target}}
        spec = {"scaleTargetRef": web.reference, "maxReplicas": 4, "metrics": [metric]}
        ns.create(manifest("HorizontalPodAutoscaler", name, spec=spec))
        return web

    by_share = scaled("by-share", type="Utilization", averageUtilization=70)
    by_value = scaled("by-value", type="AverageValue", averageValue="700m")
    paused, vpa = idle(ns, "paused")
    admitting(snug.start(ALONE))
    assert new_pod(ns, by_share).spec_size() == size("100m", "512Mi")
    assert new_pod(ns, by_value).spec_size() == SIZED

    paused.scale(1)
    paused.wait_ready()
    vpa.annotate({"snug.vpa/pause": "true"})
    vpa.recommend(cpu="50m", memory="1Gi")
    eventually(lambda: new_pod(ns, paused).spec_size() == size("400m", "1Gi"))


def test_a_pod_is_matched_by_its_owners_or_by_selector_while_its_replica_set_is_unknown(ns, snug):
    web, _ = idle(ns, "web")
    ns.vpa(web, name="younger").recommend(cpu="900m")
    canary = ns.workload("web-canary", replicas=0, wait=False)
    admitting(snug.start(ALONE))

    def under(replica_set, **metadata):
        owner = {"kind": "ReplicaSet", "name": replica_set, "uid": str(uuid.uuid4())}
        return new_pod(ns, web, owner=owner, **metadata).spec_size()

    assert under("web-7d9c") == SIZED
    assert under("web-7d9c", labels={"app": "another"}) == under(f"{canary.name}-7d9c") == under("db-7d9c") == AS_GIVEN
    assert new_pod(ns, web, ownerReferences=[]).spec_size() == AS_GIVEN

    web.scale(1)
    [pod] = web.wait_ready()
    assert pod.spec_size() == SIZED
    [line] = snug.logs(msg="sized a new pod")
    assert (line["vpa"], line["to"]) == (f"{ns.name}/web", "app: cpu 400m/-, memory 512Mi/-")
    assert ns.api.patch(pod.path, {"metadata": {"labels": {"later": "patch"}}})["spec"] == pod["spec"]


def test_pods_go_in_as_they_are_where_snug_cannot_or_must_not_help(ns, new_namespace, snug):
    web, _ = idle(ns, "web")
    elsewhere = new_namespace()
    foreign, _ = idle(elsewhere, "web")
    admitting(snug.start(ALONE))
    assert new_pod(ns, web).spec_size() == SIZED

    assert new_pod(ns, web, labels={"app": "web", "app.kubernetes.io/name": "snug"}).spec_size() == AS_GIVEN
    assert new_pod(elsewhere, foreign).spec_size() == AS_GIVEN
    assert snug.metric("vpa_admission_controller_admission_pods_total") == 1
    assert new_pod(ns, web, annotations={"full": "x" * (256 * 1024 - 20)}).spec_size() == AS_GIVEN
    assert new_pod(ns, web, *(container(f"c{i}") for i in range(128))).spec_size() == AS_GIVEN
    snug.kill()
    assert new_pod(ns, web).spec_size() == AS_GIVEN


def test_a_replica_is_ready_and_sizes_pods_only_once_its_cache_is_full(ns, new_installation):
    installation = new_installation()
    installation.expects_denials = True
    role = path_of("ClusterRole", f"{installation.name}-workloads")
    rules = ns.api.get(role)["rules"]
    fewer = [{**rule, "resources": [each for each in rule["resources"] if each != "limitranges"]} for rule in rules]
    ns.api.patch(role, {"rules": fewer})
    web, _ = idle(ns, "web")
    snug = Snug(installation).start(ALONE, wait=False)

    def reviewed():
        assert new_pod(ns, web).spec_size() == AS_GIVEN
        return snug.metric("vpa_admission_controller_admission_pods_total")

    eventually(lambda: "limitranges" in snug.http("/readyz")[1] and reviewed())
    consistently(lambda: snug.http("/readyz")[0] == 503 and reviewed() and not snug.requests("create", "leases"), 1)

    ns.api.patch(role, {"rules": rules})
    eventually(lambda: snug.http("/readyz")[0] == 200)
    assert new_pod(ns, web).spec_size() == SIZED


def test_a_burst_of_pods_is_sized_while_snug_cannot_reach_the_api_server(ns, snug):
    web, _ = idle(ns, "web")
    with Relay(ns.cluster.port) as relay:
        ns.cluster.write_kubeconfig(snug.kubeconfig, snug.token, f"https://127.0.0.1:{relay.port}")
        admitting(snug.start(ALONE))
        relay.refusing = True
        relay.silence()

        with ThreadPoolExecutor(16) as pool:
            sizes = list(pool.map(lambda i: ns.pod(f"p{i}", owner=web, dry_run=True).spec_size(), range(500)))
        assert sizes == [SIZED] * 500
        snug.stop()
