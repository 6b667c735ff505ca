"""A webhook whose stored selectors are narrower than snug's scope, as AKS makes them."""

from support.api import path_of
from support.updating import EVICTING, cpus, held, untouched
from support.waiting import eventually
from support.webhook import admitting


def test_no_pod_is_evicted_that_the_webhook_leaves_out(ns, snug):
    admitting(snug.start("--roles=admission")).stop()
    path = path_of("MutatingWebhookConfiguration", snug.installation.webhook_name)
    selector = {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["apart"]}]}
    ns.api.patch(path, {"webhooks": [{"name": "vpa.k8s.io", "objectSelector": selector}]}, "strategic")
    web, apart = ns.workload("web"), ns.workload("apart")
    _, vpa = vpas = [ns.vpa(each, "Recreate") for each in (web, apart)]
    for each in vpas:
        each.recommend(cpu="400m", memory="128Mi")
    snug.start(EVICTING, "--register-webhook=false")

    eventually(lambda: cpus(web) == [400] * 2)
    assert untouched(apart)
    held(vpa, "OutsideWebhook")

    ns.api.patch(path, [{"op": "remove", "path": "/webhooks/0/objectSelector"}], "json")
    eventually(lambda: cpus(apart) == [400] * 2)
