"""The binary with the arguments, rights, Secret and webhook that the chart renders. Only the network differs."""

import pytest

from support.api import manifest
from support.chart import arguments, of_kind, render
from support.manifests import container
from support.processes import free_port
from support.snug import Snug
from support.waiting import eventually
from support.webhook import admitting

QUICK = ["--recommender-interval=1s", "--updater-interval=1s"]


def start(deployment, installation):
    replica = Snug(installation, deployment["spec"]["template"]["spec"]["serviceAccountName"])
    flags = [each for each in arguments(deployment)[1:] if not each.startswith("--address=")]
    supplied = {"--kubeconfig", "--address", "--webhook-bind-address"}
    return replica.start(*flags, without=list(replica.default_flags().keys() - supplied))


@pytest.mark.parametrize("split", [False, True], ids=["together", "split"])
def test_the_rendered_chart_recommends_resizes_evicts_and_admits(ns, new_installation, split):
    port = free_port()
    service = {"ports": [{"name": "https", "port": port, "targetPort": port, "protocol": "TCP"}]}
    # A busy test machine may take longer than the defaults allow.
    patient = {"mutatingWebhookConfiguration": {"timeoutSeconds": 30}}
    values = {
        "splitRoles": split,
        "vpaObjectNamespace": ns.name,
        "canaryWait": "1s",
        "extraArgs": [*QUICK, "--in-recommendation-bounds-eviction-lifetime-threshold=1s"],
        "admissionController": {"registerWebhook": False, "service": service, **patient},
    }
    installation = new_installation(**values)
    objects = render(installation.name, installation.name, values)
    [configuration] = of_kind(objects, "MutatingWebhookConfiguration")
    called = configuration["webhooks"][0]["clientConfig"]["service"]
    leads_here = {"type": "ExternalName", "externalName": "localhost"}
    ns.api.create(manifest("Service", called["name"], metadata={"namespace": called["namespace"]}, spec=leads_here))
    ns.api.create(configuration)

    busy = dict(behaviour=dict(cpu="500m", memory="100Mi"))
    restarting = ns.workload("restarting", container(restarts_on=["cpu"]), **busy)
    recreated = ns.workload("recreated", **busy)
    ns.pdb(restarting, maxUnavailable=1)
    ns.vpa(restarting)
    ns.vpa(recreated, mode="Recreate")
    replicas = [start(each, installation) for each in of_kind(objects, "Deployment")]
    admitting(replicas[0])

    eventually(lambda: all(each.cpu >= 500 for each in restarting.sizes() + recreated.sizes()), timeout=120)
    assert recreated.history.evictions() and restarting.history.restarts() and not restarting.history.evictions()
    for replica in replicas:
        replica.stop()
    assert len(ns.items("VerticalPodAutoscalerCheckpoint")) == 2
