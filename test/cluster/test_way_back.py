"""`snug pause`, `snug restore` and `snug resume`, with the rights of docs/way-back.md."""

import re
import subprocess
import time
from datetime import datetime

import pytest
import yaml

from support import REPOSITORY
from support.api import path_of
from support.faulty_proxy import FaultyProxy
from support.handles import size
from support.history import with_history
from support.manifests import container
from support.processes import program
from support.reader import Reader, documented_rules
from support.snug import BINARY, Snug
from support.updating import OTHER_RECOMMENDER, QUICK_DECREASES, QUICK_ROUNDS, all_are, held, state, untouched
from support.waiting import consistently, eventually
from support.webhook import admitting

ROOMY = dict(cpu="500m/1", memory="1Gi/2Gi")
CUT = dict(cpu="100m/200m", memory="256Mi/512Mi")
QUICK = "--canary-wait=2s"


def operator_rules():
    [role] = re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "docs/way-back.md").read_text(), re.DOTALL)
    return yaml.safe_load(role)["rules"]


@pytest.fixture
def operator(ns, tmp_path):
    return Reader(ns, tmp_path, rules=[*documented_rules(), *operator_rules()])


def cut_down(ns, name, replicas=2, restarts_on=(), mode="Initial", **workload):
    """Its template is `ROOMY`, and admission gives its pods `CUT`. They come once `start` is called."""
    made = ns.workload(name, container(**ROOMY, restarts_on=restarts_on), replicas=0, wait=False, **workload)
    made.vpa = ns.vpa(made, mode, spec=OTHER_RECOMMENDER)
    made.vpa.recommend(cpu="100m", memory="256Mi")
    made.wanted = replicas
    return made


def start(snug, *workloads, flags=("--roles=admission",)):
    admitting(snug.start(*flags))
    for each in workloads:
        each.scale(each.wanted)
    for each in workloads:
        each.wait_ready()
        assert set(each.sizes()) == {size(**CUT)}


def annotations(vpa):
    return vpa.get()["metadata"].get("annotations", {})


def said_of(workload, output):
    """What the list of the pods that are left says of them."""
    entries = re.split(r"\n(?=  \S)", output.split("eft below the template\n")[1])
    return " ".join(" ".join(each for each in entries if f"/{workload.name}:" in each).split())


@pytest.mark.private_cluster()
def test_at_night_with_the_controller_gone_all_that_can_go_back_does(ns, new_namespace, new_installation, operator):
    snug = Snug(new_installation(scope=None))
    other, crowded = new_namespace(), new_namespace()
    web = cut_down(ns, "web", 3)
    orphan = cut_down(ns, "orphan")
    db = cut_down(ns, "db", kind="StatefulSet", restarts_on=["memory"])
    touchy = cut_down(ns, "touchy", 3, behaviour=dict(restarts_unasked=["memory"]))
    stuck = cut_down(ns, "stuck", 1, behaviour=dict(resize="stuck"))
    rationed = cut_down(other, "rationed")
    other.quota({"requests.memory": "1Gi"})
    crowded.node(cpu="1")
    first, second = cut_down(crowded, "first"), cut_down(crowded, "second")
    start(snug, web, orphan, db, touchy, stuck, rationed, first, second)
    snug.kill()
    orphan.vpa.delete()

    foreseen = operator.run("restore", "-A", "--dry-run", code=4).stdout
    assert all(map(untouched, (web, orphan, rationed, first))) and "snug.vpa/restore" not in annotations(web.vpa)
    assert "RestoreNeedsRestart" in said_of(db, foreseen) and "Quota" in said_of(rationed, foreseen)
    assert f"{ns.name} deployment/web: 3 of 3 pods would go back" in foreseen

    output = operator.run("restore", "-A", QUICK, "--timeout=4s", code=4).stdout

    assert set(web.sizes() + orphan.sizes()) == {size(**ROOMY)} and not said_of(web, output)
    canary, *rest = web.history.patches()
    assert len(rest) == 2 and min(each.at for each in rest) > web.history.resizes()[0].at
    assert annotations(web.vpa)["snug.vpa/restore"] == "true"
    assert [each["reason"] for each in state(web.vpa.get())["changes"]] == ["Restoring"] * 3

    assert set(db.sizes()) == {size(ROOMY["cpu"], CUT["memory"])}
    assert f"To do: replace the pods: kubectl -n {ns.name} rollout restart statefulset/db" in said_of(db, output)
    assert len(touchy.history.restarts()) == 1 and "an earlier resize restarted it" in said_of(touchy, output)
    assert [pod.spec_size() for pod in stuck.pods()] == [size(**CUT)] and "ResizeStuck" in said_of(stuck, output)
    assert set(rationed.sizes()) == {size(ROOMY["cpu"], "512Mi/2Gi")} and "raise the quota" in said_of(rationed, output)

    shared = first.pods() + second.pods()
    assert sum(pod.size().cpu for pod in shared) == 1000 and all(pod.spec_size() == pod.size() for pod in shared)
    assert {(pod.size().cpu_limit, pod.size().memory) for pod in shared} == {(1000, size(**ROOMY).memory)}
    assert "make room on the node" in said_of(first, output) + said_of(second, output)
    assert [each.app for space in (ns, other, crowded) for each in space.history().harm()] == ["touchy"]

    # Once the causes are mended, it goes on from there. It remembers the restart.
    stuck.behave(resize="works")
    eventually(lambda: not stuck.pods()[0].condition("PodResizeInProgress"))
    ns.api.delete(path_of("ResourceQuota", "quota", other.name))
    operator.run("restore", "-A", QUICK, "stuck", "rationed")
    assert set(stuck.sizes() + rationed.sizes()) == {size(**ROOMY)}
    operator.run("restore", "touchy", QUICK, code=4)
    assert len(touchy.history.restarts()) == 1


@pytest.mark.private_cluster()
def test_it_needs_neither_a_webhook_that_answers_nor_the_crd(ns, snug, operator):
    web, late = cut_down(ns, "web", 1), cut_down(ns, "late", 1)
    start(snug, web, late)
    snug.kill()
    configuration = path_of("MutatingWebhookConfiguration", snug.installation.webhook_name)
    ns.api.patch(configuration, [{"op": "replace", "path": "/webhooks/0/failurePolicy", "value": "Fail"}], "json")
    eventually(lambda: operator.run("pause", "web", "--dry-run", code=1))

    done = operator.run("restore", "web", code=1)

    assert "delete its MutatingWebhookConfiguration" in done.stderr
    assert web.sizes() == [size(**ROOMY)] and untouched(late)

    ns.api.delete(configuration)
    ns.cluster.kubectl("delete", "crd", "verticalpodautoscalers.autoscaling.k8s.io")
    assert "1 pod went back" in operator.run("restore", "deployment/late").stdout
    assert late.sizes() == [size(**ROOMY)]
    assert "No pod is below its template" in operator.run("restore", "-A").stdout


def test_the_command_and_a_running_controller_do_not_get_in_each_others_way(ns, snug, operator):
    web = cut_down(ns, "web", 6, mode="InPlaceOrRecreate")
    touchy = cut_down(ns, "touchy", 4, mode="InPlaceOrRecreate", behaviour=dict(restarts_unasked=["cpu", "memory"]))
    start(snug, web, touchy, flags=(*QUICK_DECREASES, QUICK))

    operator.run("restore", "-n", ns.name, QUICK, code=4)

    assert set(web.sizes()) == {size(**ROOMY)} and len(web.history.patches()) == 6
    assert web.next_pod().spec_size() == size(**ROOMY)
    held(touchy.vpa, "RestoreNeedsRestart", saying="an earlier resize restarted it")
    eventually(lambda: [each["reason"] for each in state(web.vpa.get())["changes"]] == ["Restoring"] * 6)
    consistently(lambda: len(web.history.patches()) == 6 and len(ns.history().harm()) == 1, seconds=2)

    operator.run("resume", "web")
    eventually(lambda: all_are(web, lambda each: each.cpu == 100))


def test_the_annotation_alone_restores_in_every_mode_and_during_a_pause(ns, snug):
    modes = {"following": "InPlace", "off": "Off", "initial": "Initial", "recreate": "Recreate"}
    workloads = [with_history(ns, name, container(**ROOMY)) for name in modes]
    vpas = [ns.vpa(each, "InPlace", annotations={"snug.vpa/limits": "Fit"}) for each in workloads]
    admitting(snug.start(*QUICK_ROUNDS))
    roomy = size(**ROOMY)
    for each in workloads:
        eventually(lambda: all_are(each, lambda now: now.cpu < roomy.cpu and now.memory_limit < roomy.memory_limit))

    for vpa, mode in zip(vpas, modes.values()):
        marks = {"snug.vpa/restore": "true", "snug.vpa/pause": "true"}
        policies = {"containerPolicies": [{"containerName": "*", "maxAllowed": {"cpu": "200m", "memory": "400Mi"}}]}
        spec = {"updatePolicy": {"updateMode": mode}, "resourcePolicy": policies}
        vpa.patch({"metadata": {"annotations": marks}, "spec": spec})

    for workload, vpa in zip(workloads, vpas):
        eventually(lambda: all_are(workload, lambda now: now == roomy))
        assert workload.next_pod().spec_size() == roomy
        held(vpa, "Restoring")
    assert not ns.history().harm()


def test_pause_and_resume_set_and_remove_the_annotations(ns, tmp_path):
    person = Reader(ns, tmp_path, rules=[*documented_rules(), operator_rules()[0]])
    web, db = (ns.workload(name, replicas=1) for name in ("web", "db"))
    governing, outranked, other = ns.vpa(web), ns.vpa(web, "Off", name="second"), ns.vpa(db)

    assert "-A for all" in person.run("pause", code=2).stderr
    assert "is not a duration" in person.run("pause", "web", "--for=soon", code=2).stderr
    assert "Did you mean web?" in person.run("pause", "db", "wep", code=1).stderr
    assert f"{ns.name}/db paused (dry run)" in person.run("pause", "db", "--dry-run").stdout
    assert not annotations(other)

    person.run("pause", "vpa/second", "--for=2h")
    for vpa in (governing, outranked):
        end = datetime.fromisoformat(annotations(vpa)["snug.vpa/pause"].replace("Z", "+00:00"))
        assert abs(end.timestamp() - time.time() - 7200) < 120
    assert not annotations(other)
    person.run("pause", "-n", ns.name)
    assert annotations(other) == {"snug.vpa/pause": "true"}

    other.annotate({"snug.vpa/restore": "true", "mine": "stays"})
    ns.annotate({"snug.vpa/pause": "true"})
    done = person.run("resume", "-n", ns.name)
    assert annotations(other) == {"mine": "stays"} and not annotations(governing)
    assert f"The namespace {ns.name} is still paused" in done.stderr
    assert "No VPA is paused" in person.run("resume", "db").stdout


def test_with_too_few_rights_it_does_what_it_may_and_names_the_role(ns, snug, tmp_path):
    ns.node(cpu="600m")
    web = cut_down(ns, "web")
    start(snug, web)
    snug.stop()
    vpas, pods, resizes, _ = operator_rules()

    for rules in ([], [vpas]):
        refused = Reader(ns, tmp_path, rules=[*documented_rules(), *rules]).run("restore", "web", code=1)
        assert "snug-operator" in refused.stderr
    unable = Reader(ns, tmp_path, rules=[*documented_rules(), vpas, pods | {"verbs": ["watch"]}, resizes])
    assert "snug-operator" in said_of(web, unable.run("restore", "web", code=4).stdout) and untouched(web)

    tenant = Reader(ns, tmp_path, everywhere=False, rules=[*documented_rules(), *operator_rules()])
    done = tenant.run("restore", "web", QUICK, "--timeout=3s", code=4)
    assert "You may not list" in done.stderr and "make room on the node" in said_of(web, done.stdout)
    assert {pod.size() for pod in web.pods()} == {size(**ROOMY), size("100m/1", ROOMY["memory"])}
    assert all(pod.spec_size() == pod.size() for pod in web.pods())


def test_no_pod_is_resized_before_the_watch_of_pods_is_granted(ns, snug, tmp_path):
    web = cut_down(ns, "web")
    start(snug, web)
    snug.stop()
    vpas, pods, resizes, _ = operator_rules()
    rules = [*documented_rules(), vpas, pods | {"verbs": ["patch"]}, resizes]

    with FaultyProxy(ns.cluster, snug.installation.certificate) as proxy:
        proxy.intercept = lambda call: time.sleep(1) if call.is_watch else None
        refused = Reader(ns, tmp_path, rules=rules, server=proxy.url).run("restore", "web", QUICK, code=1)
    assert "pods cannot be watched" in refused.stderr and untouched(web)


def test_kubectl_runs_and_completes_them(ns, operator, tmp_path):
    vpa = ns.vpa(ns.workload("web", replicas=1, wait=False))
    for link in ("kubectl-snug", "kubectl_complete-snug"):
        (tmp_path / link).symlink_to(BINARY)

    def kubectl(*words):
        env = operator.env | {"PATH": f"{tmp_path}:{operator.env['PATH']}"}
        return subprocess.run([program("kubectl"), *words], env=env, capture_output=True, text=True, check=True).stdout

    kubectl("snug", "pause", "web")
    assert "snug.vpa/pause" in annotations(vpa)
    assert kubectl("__complete", "snug", "res").split() == ["restore", "resume", ":4"]
    assert kubectl("__complete", "snug", "restore", "--dry-run", "").split() == ["web", ":4"]
