"""Pod-level resources, container restart rules and resource claims."""

import pytest

from support.handles import size
from support.manifests import container, resources
from support.quantity import Mi
from support.updating import EVICTING, UPDATER, cpus, held, limits, untouched
from support.waiting import consistently, eventually
from support.webhook import admitting

pytestmark = pytest.mark.compat(since=34)


def test_no_pod_is_disrupted_for_requests_that_its_pod_level_request_covers(ns, snug):
    # Given only a limit, the pod's request defaults to the sum of its containers'.
    pod_levels = {"stated": resources("1/2", "1Gi/2Gi"), "defaulted": resources("/2", "/2Gi")}
    workloads = [
        ns.workload(name, container(cpu="1", memory="1Gi"), pod_spec={"resources": pod_level})
        for name, pod_level in pod_levels.items()
    ]
    vpas = [ns.vpa(workloads[0]), ns.vpa(workloads[1], "Recreate")]
    for vpa in vpas:
        vpa.recommend(cpu="100m", memory="128Mi")
    admitting(snug.start(EVICTING))

    for vpa in vpas:
        held(vpa, "PodResources")
    consistently(lambda: not ns.history().evictions())
    pod = workloads[1].next_pod()
    assert pod.size() == size("100m", "128Mi") and pod["spec"]["resources"] == resources("1/2", "1Gi/2Gi")


def test_a_container_limit_that_must_rise_under_pod_level_resources_does_so(ns, snug):
    web = ns.workload("web", container(memory="128Mi/256Mi"), pod_spec={"resources": resources("1/2", "1Gi/2Gi")})
    ns.vpa(web).recommend(cpu="100m", memory="512Mi")
    snug.start(EVICTING)

    eventually(lambda: web.sizes() == [size("100m", "512Mi/1Gi")] * 2)


@pytest.mark.parametrize(
    "own",
    [
        {"restartPolicy": "OnFailure"},
        {
            "restartPolicy": "Never",
            "restartPolicyRules": [{"action": "Restart", "exitCodes": {"operator": "In", "values": [137]}}],
        },
    ],
    ids=["policy", "rule"],
)
def test_a_container_that_restarts_in_a_pod_that_never_does_is_raised_after_a_kill(ns, snug, own):
    job = ns.workload("import", container(memory="256Mi/256Mi", **own), kind="Job", replicas=1)
    ns.vpa(job).recommend(cpu="100m", memory="256Mi")
    snug.start(UPDATER)
    job.oom_kill()

    eventually(lambda: limits(job) == [356 * Mi])


def test_a_container_that_never_restarts_in_a_pod_that_does_keeps_its_limit(ns, snug):
    web = ns.workload("web", container(memory="512Mi/1Gi", restartPolicy="Never"), replicas=1)
    vpa = ns.vpa(web, "InPlace")
    vpa.recommend(cpu="100m", memory="128Mi")
    snug.start(UPDATER)

    held(vpa, "CannotRestart")
    eventually(lambda: web.sizes() == [size("100m", "128Mi/1Gi")])


def test_a_pod_with_a_resource_claim_is_recreated_where_the_api_server_does_not_resize_it(ns, snug):
    claiming = container(resources=resources("100m", "128Mi") | {"claims": [{"name": "gpu"}]})
    # A pod that names its node needs no device to be allocated.
    spec = {"resourceClaims": [{"name": "gpu", "resourceClaimName": "gpu"}], "nodeName": ns.node().name}
    web = ns.workload("web", claiming, pod_spec=spec)
    vpa = ns.vpa(web, "InPlace")
    vpa.recommend(cpu="500m", memory="128Mi")
    snug.start(EVICTING)

    held(vpa, "ResizeUnsupported")
    assert untouched(web)
    vpa.patch({"spec": {"updatePolicy": {"updateMode": "InPlaceOrRecreate"}}})
    eventually(lambda: cpus(web) == [500] * 2)
    assert all(pod["spec"]["containers"][0]["resources"]["claims"] for pod in web.pods())
