"""Which size a running pod gets, when the target alone would harm it."""

from support.api import manifest
from support.handles import size
from support.manifests import container
from support.quantity import Gi, Mi
from support.updating import EVICTING, QUICK_DECREASES, SHORT_CANARY, UPDATER, cpus, held, limits, memories, untouched
from support.waiting import consistently, eventually


def test_a_memory_limit_stays_above_usage_while_cpu_grows(ns, snug):
    web = ns.workload("web", container(cpu="100m", memory="2Gi/2Gi"), behaviour=dict(memory="900Mi"))
    vpa = ns.vpa(web)
    vpa.recommend(cpu="500m", memory="300Mi")
    snug.start(EVICTING, *QUICK_DECREASES, SHORT_CANARY)

    # Memory waits for its first sample, so CPU and memory each have a canary of their own.
    eventually(lambda: cpus(web) == [500] * 2)
    eventually(lambda: limits(web) == [1059 * Mi] * 2)  # 900Mi is 85% of that.
    held(vpa, "MemoryInUse", saying="900Mi in use")
    assert web.history.most_down() == 0 and not web.history.oom_kills()


def test_without_usage_no_memory_limit_falls(ns, snug):
    ns.simulate(metrics="failing")
    web = ns.workload("web", container(cpu="100m", memory="512Mi/1Gi"))
    vpa = ns.vpa(web)
    vpa.recommend(cpu="500m", memory="128Mi")
    snug.start(UPDATER, *QUICK_DECREASES, SHORT_CANARY)

    eventually(lambda: cpus(web) == [500] * 2)
    held(vpa, "UsageUnknown")
    assert limits(web) == [1 * Gi] * 2

    ns.simulate(metrics="fresh")
    eventually(lambda: limits(web) == [256 * Mi] * 2)


def test_requests_only_stays_burstable_and_in_place_when_both_targets_pass_the_limits(ns, snug):
    web = ns.workload("web", container(cpu="100m/500m", memory="128Mi/512Mi"))
    vpa = ns.vpa(web, policies=[{"controlledValues": "RequestsOnly"}])
    vpa.recommend(cpu="2", memory="2Gi")
    snug.start(EVICTING, SHORT_CANARY)

    eventually(lambda: web.sizes() == [size("499m/500m", "512Mi/512Mi")] * 2)
    held(vpa, "RequestsOnly")
    consistently(lambda: web.history.most_down() == 0 and len(web.history.patches()) == 2)
    assert {pod["status"]["qosClass"] for pod in web.pods()} == {"Burstable"}


def test_the_limit_ratio_gives_way_to_the_quota_and_the_limit_range(ns, snug):
    ns.limit_range({"max": {"memory": "2560Mi"}})
    ns.quota({"limits.memory": "8Gi"})
    web = ns.workload("web", container(memory="64Mi/1Gi"), replicas=3)
    vpa = ns.vpa(web, policies=[{"minAllowed": {"memory": "768Mi"}, "maxAllowed": {"memory": "1536Mi"}}])
    vpa.recommend(cpu="100m", memory="768Mi")
    snug.start(EVICTING)

    eventually(lambda: memories(web) == [768 * Mi] * 3)
    held(vpa, "Quota")
    assert web.history.most_down() == 0
    # There is still room for a rollout's surge.
    web.roll_out()
    eventually(lambda: len(web.history.entries("deleted")) == 3)
    eventually(lambda: web.sizes() == [size("100m", "768Mi/2Gi")] * 3)
    assert web.history.most_down() == 0


def test_a_replacement_fits_the_quota_that_its_limit_ratio_would_break(ns, snug):
    ns.quota({"limits.memory": "6Gi"})
    web = ns.workload("web", container(memory="64Mi/1Gi"), replicas=3)
    ns.vpa(web, "Recreate").recommend(cpu="100m", memory="768Mi")
    snug.start(EVICTING)

    eventually(lambda: memories(web) == [768 * Mi] * 3)
    assert len(web.history.evictions()) == 3 and web.history.most_down() == 1


def test_a_target_above_every_node_is_capped_with_the_overhead_of_its_runtime_class(ns, snug):
    for _ in range(3):
        ns.node(memory="64Gi")
    sandbox = ns.create(manifest("RuntimeClass", ns.name, handler="sandbox", overhead={"podFixed": {"memory": "2Gi"}}))
    web = ns.workload("web", pod_spec={"runtimeClassName": sandbox.name})
    vpa = ns.vpa(web, "Recreate")
    vpa.recommend(cpu="100m", memory="70Gi")
    snug.start(EVICTING)

    eventually(lambda: memories(web) == [62 * Gi] * 2)
    web.wait_ready()
    held(vpa, "NodeSize")
    assert len(web.history.evictions()) == 2 and web.history.most_down() == 1


def test_sidecars_are_untouched_unless_named_and_an_injected_one_never_causes_a_disruption(ns, snug):
    def injected(name):
        """Its pods have a `proxy` that neither the template nor admission knows of."""
        mesh = {"initContainers": [container("mesh", restartPolicy="Always")]}
        seen = {"annotations": {"vpaObservedContainers": "app"}}
        owner = ns.workload(name, container(), container("proxy"), kind="ReplicaSet", pod_spec=mesh, pod_metadata=seen)
        owner.patch({"spec": {"template": {"spec": {"containers": [container()]}}}})
        return owner

    owners = {name: injected(name) for name in ("plain", "named", "recreated")}
    policies = [{"containerName": "proxy"}, {"containerName": "mesh"}]
    vpas = [
        ns.vpa(owners["plain"], policies=[{}]),
        ns.vpa(owners["named"], policies=policies),
        ns.vpa(owners["recreated"], "Recreate", policies=policies[:1]),
    ]
    for vpa, cpu in zip(vpas, ("300m", "300m", "100m")):
        vpa.recommend(cpu=cpu, memory="128Mi")
        for sidecar in ("proxy", "mesh"):
            vpa.recommend(sidecar, cpu="20m", memory="32Mi")
    snug.start(EVICTING, *QUICK_DECREASES, SHORT_CANARY)

    eventually(lambda: cpus(owners["plain"]) == cpus(owners["named"]) == [300] * 2)
    eventually(lambda: cpus(owners["named"], "proxy") == cpus(owners["named"], "mesh") == [20] * 2)
    assert owners["plain"].sizes("proxy") == owners["plain"].sizes("mesh") == [size("100m", "128Mi")] * 2
    assert untouched(owners["recreated"]) and not ns.history().evictions()


def hpa(ns, workload, target):
    metric = {"type": "Resource", "resource": {"name": "cpu", "target": target}}
    spec = {"scaleTargetRef": workload.reference, "minReplicas": 2, "maxReplicas": 2, "metrics": [metric]}
    return ns.create(manifest("HorizontalPodAutoscaler", workload.name, spec=spec))


def test_cpu_is_left_to_an_hpa_on_utilisation_even_while_keda_has_deleted_it(ns, snug):
    web, queue = ns.workload("web"), ns.workload("queue")
    scaler = hpa(ns, web, {"type": "Utilization", "averageUtilization": 70})
    hpa(ns, queue, {"type": "AverageValue", "averageValue": "500m"})
    vpa = ns.vpa(web)
    for each in (vpa, ns.vpa(queue)):
        each.recommend(cpu="700m", memory="256Mi")
    snug.start(UPDATER, SHORT_CANARY)

    eventually(lambda: web.sizes() == [size("100m", "256Mi")] * 2 and queue.sizes() == [size("700m", "256Mi")] * 2)
    held(vpa, "HPAConflict")

    scaler.delete()
    snug.restart()
    vpa.recommend(cpu="700m", memory="512Mi")
    eventually(lambda: web.sizes() == [size("100m", "512Mi")] * 2)


def test_a_cpu_change_does_not_bring_the_default_limit_of_a_later_limit_range(ns, snug):
    web = ns.workload("web", container(cpu="100m", memory="256Mi"), behaviour=dict(memory="2Gi"))
    ns.limit_range({"default": {"memory": "512Mi"}})
    vpa = ns.vpa(web, policies=[{"controlledResources": ["cpu"]}])
    vpa.recommend(cpu="500m")
    snug.start(EVICTING)

    held(vpa, "LimitRangeDefaults", saying="512Mi")
    consistently(lambda: untouched(web))


def test_limits_are_whole_bytes_keep_their_ratio_and_only_controlled_resources_move(ns, snug):
    web = ns.workload("web", container(memory="768Mi/1Gi"), replicas=1)
    api = ns.workload("api", container(cpu="100m/200m", memory="128Mi/256Mi"), replicas=1)
    vpa = ns.vpa(web)
    vpa.recommend(cpu="100m", memory=948861637)
    ns.vpa(api, policies=[{"controlledResources": ["cpu"]}]).recommend(cpu="300m", memory="1Gi")
    snug.start(UPDATER, *QUICK_DECREASES)

    eventually(lambda: limits(web) == [948861637 * 4 // 3] and api.sizes() == [size("300m/600m", "128Mi/256Mi")])
    vpa.recommend(cpu="100m", memory="768Mi")
    eventually(lambda: web.sizes() == [size("100m", "768Mi/1Gi")])


def test_a_limit_that_the_process_read_at_start_is_not_lowered_in_place(ns, snug):
    from_limit = {"name": "MAX", "valueFrom": {"resourceFieldRef": {"resource": "limits.memory"}}}
    reader = ns.workload("reader", container(memory="1Gi/2Gi") | {"env": [from_limit]})
    jvm = ns.workload("jvm", container(memory="4Gi/4Gi", env={"JAVA_TOOL_OPTIONS": "-Xmx2g"}))
    vpas = [ns.vpa(reader, "InPlace"), ns.vpa(jvm)]
    for vpa in vpas:
        vpa.recommend(cpu="300m", memory="256Mi")
    snug.start(EVICTING, *QUICK_DECREASES, SHORT_CANARY)

    held(vpas[0], "LimitReadAtStart")
    eventually(lambda: reader.sizes() == [size("300m", "256Mi/2Gi")] * 2)
    eventually(lambda: all(2 * Gi < limit < 3 * Gi for limit in limits(jvm)) and len(jvm.history.evictions()) == 2)
