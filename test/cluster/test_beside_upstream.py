"""Running beside upstream's autoscaler. Its part is played by the objects that it leaves in the cluster."""

from datetime import datetime, timedelta, timezone

from support.api import manifest
from support.manifests import container
from support.policies import modes, sizing_policy
from support.snug import Snug
from support.updating import SHORT_CANARY
from support.waiting import consistently, eventually
from support.webhook import admitting


def renewed(seconds_ago):
    at = datetime.now(timezone.utc) - timedelta(seconds=seconds_ago)
    return {"renewTime": at.strftime("%Y-%m-%dT%H:%M:%S.%fZ")}


def install_upstream(home, covers, lease_name="vpa-admission-controller"):
    """Its webhook configuration, whose rules match nothing, and the lease of its admission controller."""
    covered = {"key": "kubernetes.io/metadata.name", "operator": "In", "values": [covers.name]}
    webhook = {
        "name": "vpa.k8s.io",
        "clientConfig": {"service": {"namespace": home.name, "name": "vpa-webhook"}},
        "namespaceSelector": {"matchExpressions": [covered]},
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": "Ignore",
    }
    home.create(manifest("MutatingWebhookConfiguration", f"vpa-{home.name}", webhooks=[webhook]))
    # It keeps the labels of a lease that it takes back from snug.
    metadata = {"labels": {"app.kubernetes.io/managed-by": "snug"}}
    spec = {"holderIdentity": "vpa-admission-controller-7d9c", **renewed(0)}
    return home.create(manifest("Lease", lease_name, metadata=metadata, spec=spec))


def write_status_as_upstream(vpa, status):
    patch = [{"op": "add", "path": "/status", "value": status}]
    vpa.api.patch(f"{vpa.path}/status", patch, "json", fieldManager="recommender")


def recommending(cpu, memory):
    target = {"cpu": cpu, "memory": memory}
    entry = {"containerName": "app", "target": target, "lowerBound": target, "upperBound": target}
    return {"recommendation": {"containerRecommendations": [entry]}}


def test_snug_holds_back_only_where_upstream_acts_and_only_while_it_does(ns, new_namespace, new_installation):
    free = new_namespace()
    lease = install_upstream(home=new_namespace(), covers=ns)
    theirs, ours = ns.workload("web"), free.workload("web")
    vpa = ns.vpa(theirs)
    for each in (vpa, free.vpa(ours)):
        each.recommend(cpu="400m", memory="128Mi")
    for space in (ns, free):
        admitting(Snug(new_installation(scope=space.name)).start("--roles=updater,admission", SHORT_CANARY))
    lease.patch({"spec": renewed(0)})

    eventually(lambda: "UpstreamActive" in vpa.reasons() and [each.cpu for each in ours.sizes()] == [400] * 2)
    assert not theirs.history.patches()
    assert ns.pod("new", owner=theirs, dry_run=True).spec_size().cpu == 100

    lease.patch({"spec": renewed(90)})
    eventually(lambda: [each.cpu for each in theirs.sizes()] == [400] * 2)
    eventually(lambda: "UpstreamActive" not in vpa.reasons())
    assert ns.pod("new", owner=theirs, dry_run=True).spec_size().cpu == 400


def test_a_renamed_lease_draws_a_warning_until_it_is_named(ns, new_namespace, new_installation):
    home = new_namespace()
    lease = install_upstream(home, covers=ns, lease_name="vpa-main")
    vpa = ns.vpa(ns.workload("web", replicas=1))
    named = [f"{home.name}/vpa-main"]
    snug = Snug(new_installation(upstreamLeases=named)).start("--roles=updater")

    def warnings():
        return [line["fix"] for line in snug.logs(configuration=f"vpa-{home.name}")]

    [warning] = eventually(warnings)
    assert "--upstream-leases" in warning and "UpstreamActive" not in vpa.reasons()

    snug.stop()
    lease.patch({"spec": renewed(0)})
    snug.start("--roles=updater", f"--upstream-leases={named[0]}")
    eventually(lambda: "UpstreamActive" in vpa.reasons())
    assert len(warnings()) == 1


def test_the_recommender_leaves_a_vpa_that_upstream_is_writing(ns, snug):
    vpa = ns.vpa(ns.workload("web", behaviour=dict(cpu="900m")), mode="Off")
    write_status_as_upstream(vpa, recommending("123m", "300Mi"))
    snug.start("--roles=recommender")

    eventually(lambda: "UpstreamActive" in vpa.reasons())
    consistently(lambda: vpa.target().cpu == 123 and not ns.items("VerticalPodAutoscalerCheckpoint"))

    snug.stop()
    snug.start("--roles=recommender", "--yield-to-upstream=false")
    eventually(lambda: vpa.target().cpu >= 900 and "UpstreamActive" not in vpa.reasons())


def test_a_dry_run_decides_as_if_admission_worked_and_needs_only_the_right_to_read(ns, new_installation):
    web = ns.workload("web")
    ns.vpa(web, mode="Recreate").recommend(cpu="400m", memory="128Mi")
    snug = Snug(new_installation(dryRun=True)).start("--dry-run", "--roles=updater,admission")

    eventually(lambda: snug.logs(msg="would evict"))
    assert {each.verb for each in snug.requests()} <= {"get", "list", "watch"}


def test_a_dry_run_writes_nothing_and_lists_what_would_differ(ns, new_namespace, snug):
    install_upstream(home=new_namespace(), covers=ns)
    busy = ns.workload("busy", container(cpu="100m"), behaviour=dict(cpu="900m"))
    write_status_as_upstream(ns.vpa(busy), recommending("100m", "128Mi"))
    unsupported = {"type": "ConfigUnsupported", "status": "True", "message": "not a top-most controller"}
    write_status_as_upstream(ns.vpa(ns.workload("nested"), mode="Off"), {"conditions": [unsupported]})
    snug.start("--dry-run", "--leader-elect")

    def differences(name):
        return " ".join(line["differences"] for line in snug.logs(vpa=f"{ns.name}/{name}", msg="differs from upstream"))

    eventually(lambda: "cpu target of app would be over a tenth higher" in differences("busy"))
    eventually(lambda: "upstream cannot resolve the target" in differences("nested"))
    eventually(lambda: snug.logs(msg="would resize") and snug.metric("snug_actions_total", action="resize") > 0)
    snug.stop()
    assert [each for each in snug.requests() if each.verb not in ("get", "list", "watch") and not each.dry_run] == []


def test_a_policy_creates_its_vpas_in_mode_off_while_upstream_would_act_on_them(ns, new_namespace, snug):
    lease = install_upstream(home=new_namespace(), covers=ns)
    ns.workload("web")
    policy = sizing_policy(ns, createVPAs={"updateMode": "Recreate"})
    snug.start()

    def blocked():
        lease.patch({"spec": renewed(0)})
        return "upstream's autoscaler acts" in policy.condition("Enrolled").get("message", "")

    eventually(blocked)
    assert modes(ns) == {"web-deployment-snug": "Off"}

    lease.delete()
    eventually(lambda: modes(ns) == {"web-deployment-snug": "Recreate"})
