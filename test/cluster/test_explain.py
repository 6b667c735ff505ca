"""`snug explain`, as a person with read-only rights runs it."""

import subprocess

import pytest
import yaml

from support.api import path_of
from support.handles import Size
from support.manifests import container
from support.processes import program
from support.quantity import Mi
from support.reader import Reader, documented_rules
from support.snug import BINARY
from support.waiting import eventually
from test_targets import GROUP, child, custom


@pytest.fixture
def reader(ns, tmp_path):
    return Reader(ns, tmp_path)


def explained(reader, *arguments):
    [item] = reader.json("explain", *arguments)["items"]
    return item


def no_longer_new(reader):
    """Gives the flag under which the VPA `web` has waited its first interval."""
    flag = "--run-flag=--updater-interval=1s"
    eventually(lambda: "NewVPA" not in reader.run("explain", "web", flag).stdout)
    return flag


def size_of(sizes):
    return Size(*sizes["app"]["requests"].values(), *sizes["app"]["limits"].values())


def reasons(items):
    return [each["reason"] for each in items]


def test_it_shows_the_way_to_a_size_and_the_controller_then_does_as_it_said(ns, snug, reader):
    app = container(cpu="100m", memory="512Mi/512Mi")
    web = ns.workload("web", app, replicas=2, behaviour=dict(cpu="500m", memory="400Mi"))
    ns.limit_range({"max": {"memory": "600Mi"}})
    vpa = ns.vpa(web, policies=[{"maxAllowed": {"cpu": "300m"}, "minAllowed": {"memory": "700Mi"}}])
    snug.start("--roles=recommender")
    eventually(lambda: vpa.target().cpu == 300 and vpa.target(field="uncappedTarget").cpu > 500)
    snug.stop()

    before = explained(reader, "deployment/web")
    cpu, memory = (before["containers"][0][each] for each in ("cpuMillicores", "memoryBytes"))
    assert 500 <= cpu["evidence"]["observed"] < cpu["evidence"]["estimate"] == cpu["uncappedTarget"]
    assert cpu["evidence"]["target"] == cpu["target"] == cpu["request"] == 300
    assert memory["evidence"]["observed"] == pytest.approx(400 * Mi, rel=0.01)
    assert (memory["target"], memory["request"], memory["limit"]) == (700 * Mi, 600 * Mi, 600 * Mi)
    assert set(reasons(memory["cuts"])) == {"LimitRange"}
    assert before["containers"][0]["young"] and cpu["limitRule"] == memory["limitRule"] == "Keep"
    first, second = sorted(before["pods"], key=lambda pod: not pod["next"])
    assert first["next"]["action"] == "resize" and "TrialUnderWay" in reasons(second["holds"])
    text = reader.run("explain", "web").stdout
    estimate = f"estimate {cpu['evidence']['estimate']}m from caution, since the history is short"
    assert estimate in " ".join(text.split())
    for part in ("`maxAllowed` cuts it", "Widen the LimitRange", "cpu 100m -> 300m", "Young:", "600Mi (Keep)"):
        assert part in text

    snug.start("--roles=updater", "--canary-wait=1s")
    eventually(lambda: web.sizes() == [size_of(first["next"]["sizes"])] * 2)
    after = eventually(lambda: (item := explained(reader, "web")) and len(item["changes"]) == 2 and item)
    assert after["changes"][0]["pod"] == first["name"]
    assert after["changes"][0]["to"]["app"]["requests"] == first["next"]["sizes"]["app"]["requests"]
    assert "512Mi/512Mi -> 600Mi/600Mi" in reader.run("explain", "web").stdout.split("Last changes")[1]


def test_it_names_what_blocks_a_pod_under_the_flags_of_the_running_controller(ns, snug, reader):
    web = ns.workload("web", container(restarts_on=["memory"]), replicas=2)
    pdb = ns.pdb(web, maxUnavailable=0)
    ns.vpa(web, mode="InPlace").recommend(cpu="100m", memory="512Mi")
    assert "Held by NewVPA" in reader.run("explain", "web", "--exit-code").stdout
    settled = no_longer_new(reader)

    def blocks(*arguments):
        pods = explained(reader, "web", settled, *arguments)["pods"]
        return {reason for pod in pods for reason in reasons(pod["holds"])}

    assert blocks() == {"PDBExhausted"}
    text = reader.run("explain", "web", settled, "--exit-code", code=4).stdout
    assert text.count("Fix: If it lasts, add replicas or loosen the PDB.") == 1 and "flags are assumed" in text
    assert reader.run("explain", "web", settled, "-o", "wide").stdout.count("PDBExhausted") == 2
    pdb.delete()
    assert "Next: resize with a restart: memory 128Mi -> 512Mi" in reader.run("explain", "web", settled).stdout
    assert blocks("--run-flag=--min-replicas=3") == {"MinReplicas"}

    home = f"--snug-namespace={snug.installation.name}"
    snug.start("--roles=updater", "--in-place=false")
    eventually(lambda: blocks(home) == {"InPlaceDisabled"})
    ns.api.patch(path_of("Namespace", snug.installation.name), {"metadata": {"annotations": {"snug.vpa/pause": "true"}}})
    assert reasons(explained(reader, "web", home)["holds"]) == ["Paused"]


def test_it_foresees_an_eviction_unless_the_controller_reports_that_admission_is_down(ns, snug, reader):
    sidecar = container("proxy", restartPolicy="Always")
    vpa = ns.vpa(ns.workload("web", pod_spec={"initContainers": [sidecar]}), mode="Recreate")
    vpa.recommend(cpu="300m", memory="128Mi")
    vpa.recommend("proxy", cpu="900m", memory="128Mi")
    settled = no_longer_new(reader)
    text = reader.run("explain", "web", settled).stdout
    assert text.count("Next: evict, for a replacement: app: cpu 100m -> 300m\n") == 1
    assert "Left alone. It is a sidecar." in text and "Held by EvictionTolerance" in text

    snug.start("--roles=updater")
    eventually(lambda: "AdmissionDown" in vpa.reasons())
    text = reader.run("explain", "web", settled, "--exit-code", code=4).stdout
    assert "Next: evict" not in text and "Fix: Check the webhook and its certificate." in text


def test_it_follows_the_habits_of_kubectl(ns, new_namespace, reader):
    other = new_namespace()
    labels = {"labels": {"team": ns.name}}
    web = ns.workload("web", replicas=1, pod_metadata=labels)
    vpa = ns.vpa(web, mode="Off", name="sizer")
    vpa.recommend(cpu="250m", memory="1536Mi")
    message = "no\x1b[2J\u009b \"so\": <b>\nNext line é"
    condition = {"type": "Odd", "status": "True", "message": message}
    ns.api.patch(f"{vpa.path}/status", {"status": {"conditions": [condition]}})
    ns.vpa(ns.workload("db", replicas=1, kind="StatefulSet"))
    other.vpa(other.workload("web", replicas=1, pod_metadata=labels))

    def chosen(*arguments):
        return sorted((each["namespace"], each["name"]) for each in reader.json("explain", *arguments)["items"])

    for name in ("sizer", "vpa/sizer", "web", "deploy/web", "Deployments.apps/web", f"pod/{web.pods()[0].name}"):
        assert chosen(name) == [(ns.name, "sizer")]
    assert chosen() == chosen("sts/db", "web", "sizer") == [(ns.name, "db"), (ns.name, "sizer")]
    assert chosen(f"-n{other.name}", "web") == [(other.name, "web")]
    assert chosen("-A", "web", "-l", f"team in ({ns.name})") == sorted([(ns.name, "sizer"), (other.name, "web")])
    assert chosen("--context", "nowhere") == []

    document = reader.json("explain", "web")
    assert yaml.safe_load(reader.run("explain", "web", "-oyaml").stdout) == document
    assert document["items"][0]["conditions"] == [{"type": "Odd", "message": message}]
    text = reader.run("explain", "web", "--exit-code").stdout
    assert "1.5Gi" in text and "mode Off only recommends" in text and "<b> Next line é" in text
    assert not {"\x1b", "\u009b"} & set(text)
    assert "\x1b[1mVPA" in reader.on_terminal("explain", "web")
    assert "\x1b" not in reader.on_terminal("explain", "web", NO_COLOR="1")


def test_each_mistake_gets_a_message_that_says_what_to_do(ns, reader, tmp_path):
    assert "There is no VPA in namespace" in reader.run("explain").stderr
    ns.vpa(ns.workload("checkout", replicas=1))
    ns.workload("bare", replicas=1, wait=False)
    ns.vpa({"apiVersion": "apps/v1", "kind": "Deployment", "name": "gone"})
    for arguments, code, advice in [
        (["chekout"], 1, "Did you mean checkout?"),
        (["deploy/chekout"], 1, "Did you mean checkout?"),
        (["vpa/something-else"], 1, "Choose another namespace with -n, or all with -A"),
        (["checkout", "-n", ns.name + "x"], 1, f"That namespace does not exist. Did you mean {ns.name}?"),
        (["deploy/bare"], 1, "has no VPA. `snug report -o vpa` prints one"),
        (["-l", "a=b"], 0, "Try without -l"),
        (["-l", "a in b"], 2, "is not a selector"),
        (["-o", "csv"], 2, "table, wide, json, yaml"),
        (["--run-flag=--min-replica=1"], 2, "--min-replica"),
        (["--context=nope"], 1, "nope"),
    ]:
        assert advice in reader.run("explain", *arguments, code=code).stderr
    assert f"Deployment {ns.name}/gone does not exist" in reader.run("explain", "gone", "--exit-code", code=4).stdout

    tenant = Reader(ns, tmp_path, everywhere=False)
    done = tenant.run("explain", "checkout", "--snug-namespace=")
    assert "VPA " in done.stdout
    assert "may not list namespaces, nodes" in done.stderr and "give the flags with --run-flag" in done.stderr
    assert "name your own namespace with -n" in tenant.run("explain", "-A", code=1).stderr
    rules = [rule for rule in documented_rules() if rule["apiGroups"] != ["autoscaling.k8s.io"]]
    for command in ("explain", "report"):
        said = Reader(ns, tmp_path, rules=rules).run(command, code=1).stderr
        assert "may not list verticalpodautoscalers" in said and "the role snug-reader" in said


def test_it_reads_a_custom_target_or_says_that_it_may_not(ns, reader, tmp_path):
    rollout = custom(ns, "Rollout", "web", scalable=True, size=2)
    child(ns, "ReplicaSet", rollout, 2)
    [bare] = yaml.safe_load_all(reader.run("report", "-o", "vpa").stdout)
    assert bare["spec"]["targetRef"] == rollout.reference
    ns.vpa(rollout).recommend(cpu="300m", memory="128Mi")
    ns.vpa({**rollout.reference, "name": "gone"})

    assert len(explained(reader, "rollout/web")["pods"]) == 2
    done = reader.run("explain", "gone", "--exit-code")
    assert f"You may not list rollouts.{GROUP}" in done.stderr
    rule = {"apiGroups": [GROUP], "resources": ["rollouts", "rollouts/scale"], "verbs": ["get", "list", "watch"]}
    trusted = Reader(ns, tmp_path, rules=[*documented_rules(), rule])
    assert "does not exist" in explained(trusted, "gone")["problems"][0]


def test_kubectl_runs_it_as_a_plugin_and_shells_complete_it(ns, reader, tmp_path):
    ns.vpa(ns.workload("web", replicas=1, wait=False))
    for link in ("snug", "kubectl-snug", "kubectl_complete-snug"):
        (tmp_path / link).symlink_to(BINARY)

    def output(*command):
        env = reader.env | {"PATH": f"{tmp_path}:{reader.env['PATH']}"}
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout

    def in_bash(line):
        script = 'source <(snug completion bash); COMP_LINE=$0 COMP_POINT=${#0}; _snug; echo "${COMPREPLY[@]}"'
        return output("bash", "-c", script, line).split()

    kubectl = program("kubectl")
    assert f"VPA {ns.name}/web" in output(kubectl, "snug", "explain", "web")
    assert "kubectl snug report" in output(kubectl, "snug", "report", "--help")
    assert output(kubectl, "__complete", "snug", "explain", "").split() == ["web", ":4"]
    assert in_bash("snug rep") == ["report", "replay"]
    assert in_bash("snug report --price") == ["--price-per-core", "--price-per-gib"]
    assert in_bash("snug report -o h") == in_bash("snug report --output=h") == ["html"]
    assert in_bash(f"snug report -n {ns.name[:-1]}") == [ns.name]
    assert in_bash("snug explain -A ") == ["web"]
    assert in_bash("snug explain --context nowhere ") == []
