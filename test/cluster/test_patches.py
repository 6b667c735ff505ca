"""`snug report -o patch` and `-o kustomize`, through the real kubectl and back."""

import pytest
import yaml

from support import manifests
from support.api import manifest
from support.handles import Size, size
from support.history import with_history
from support.manifests import container
from support.reader import Reader, documented_rules
from support.updating import OTHER_RECOMMENDER
from support.waiting import eventually

ROOMY = dict(cpu="1/2", memory="2Gi/4Gi")
TARGET = dict(cpu="296m", memory="600Mi")
FITTED = size("300m/2", "640Mi/4Gi")


@pytest.fixture
def reader(ns, tmp_path):
    return Reader(ns, tmp_path)


def advise(ns, workload, containers=("app",), limits="Keep", **vpa):
    made = ns.vpa(workload, "Off", annotations={"snug.vpa/limits": limits}, spec=OTHER_RECOMMENDER, **vpa)
    for name in containers:
        made.recommend(name, **TARGET)
    return made


def pod_spec(body):
    return body["spec"].get("jobTemplate", body)["spec"]["template"]["spec"]


def written(body):
    spec = pod_spec(body)
    return {each["name"]: Size.of(each["resources"]) for each in spec.get("initContainers", []) + spec["containers"]}


def comments(text):
    return " ".join(word for line in text.splitlines() if line.lstrip().startswith("#") for word in line.split()[1:])


def kustomized(ns, folder, kustomization, bodies):
    (folder / "app.yaml").write_text(yaml.safe_dump_all(bodies))
    (folder / "kustomization.yaml").write_text(kustomization + "resources: [app.yaml]\n")
    return ns.cluster.kubectl("kustomize", folder)


def is_final(reader):
    """Another export has no patch."""
    documents, kustomization = (reader.run("report", "-o", form).stdout for form in ("patch", "kustomize"))
    return not any(yaml.safe_load_all(documents)) and yaml.safe_load(kustomization)["patches"] == []


def manifests_in_git(ns):
    """They name no namespace. `web` has other containers around its own, and a resource that snug does not read."""
    app = container(**ROOMY)
    app["resources"]["requests"]["ephemeral-storage"] = "1Gi"
    first = [container("setup"), container("mesh", **ROOMY, restartPolicy="Always"), container("migrate")]
    templates = {
        ("Deployment", "web"): ns.template("web", container("logs"), app, initContainers=first),
        ("StatefulSet", "db"): ns.template("db", container(cpu="100m/100m", memory="2Gi/2Gi")),
        ("DaemonSet", "agent"): ns.template("agent", container(cpu="/1", memory="1Gi"), nodeSelector={"no": "node"}),
        ("CronJob", "nightly.v2"): ns.template("nightly", container(**ROOMY)),
    }
    return [manifests.workload(kind, name, 1, template) for (kind, name), template in templates.items()]


@pytest.mark.parametrize("form", ["kustomize", "patch"])
def test_the_sizes_go_into_the_manifests_and_a_second_export_changes_nothing(ns, reader, tmp_path, form):
    bodies = manifests_in_git(ns)
    ns.cluster.kubectl("apply", "-n", ns.name, "-f", "-", stdin=yaml.safe_dump_all(bodies))
    web, db, agent, nightly = (
        {"apiVersion": each["apiVersion"], "kind": each["kind"], "name": each["metadata"]["name"]} for each in bodies
    )
    advise(ns, web, ("app", "mesh"), policies=[{"containerName": "mesh"}])
    advise(ns, db, limits="cpu=Remove,memory=Keep")
    advise(ns, agent, limits="cpu=Remove,memory=Keep", policies=[{"controlledResources": ["cpu"]}])
    advise(ns, nightly, limits="cpu=Remove,memory=Keep")

    exported = reader.run("report", "-o", form).stdout

    if form == "kustomize":
        ns.cluster.kubectl("apply", "-n", ns.name, "-f", "-", stdin=kustomized(ns, tmp_path, exported, bodies))
    else:
        for text in exported.split("---\n")[1:]:
            (file := tmp_path / "patch.yaml").write_text(text)
            ns.cluster.kubectl("patch", "-f", file, "--patch-file", file)
    [web], [db], [agent], [nightly] = (ns.items(each["kind"]) for each in bodies)
    untouched = size("100m", "128Mi")
    assert list(written(web).items()) == list(
        dict(setup=untouched, mesh=FITTED, migrate=untouched, logs=untouched, app=FITTED).items()
    )
    assert pod_spec(web)["containers"][1]["resources"]["requests"]["ephemeral-storage"] == "1Gi"
    assert written(db) == {"app": size("300m/300m", "2Gi/2Gi")}
    assert written(agent) == {"app": size("300m", "1Gi")}
    assert written(nightly) == {"app": size("300m", "640Mi/4Gi")}
    assert "logs is left out: it has no target yet" in comments(exported)
    assert "the pod is Guaranteed" in comments(exported)
    assert is_final(reader)


def test_what_is_left_out_gets_a_comment(ns, reader, snug):
    old = with_history(ns, "old", container(**ROOMY), replicas=1)
    young, near, _ = (ns.workload(name, container(**ROOMY), replicas=1) for name in ("young", "near", "plain"))
    vpas = [ns.vpa(old, "Off"), ns.vpa(young, "Off")]
    ns.hpa(old, "cpu")
    advise(ns, near).recommend(cpu="950m", memory="2100Mi")
    ns.pod("near-meshed", container(**ROOMY), container("proxy"), owner=near)
    advise(ns, ns.workload("once", container(**ROOMY), kind="Job", replicas=1))
    advise(ns, ns.workload("hungry", container(cpu="100m", memory="128Mi"), replicas=1))
    ns.quota({"requests.memory": "11Gi"})
    snug.start("--roles=recommender")
    eventually(lambda: all(each.target() and "snug.vpa/observed" in each.get()["metadata"]["annotations"] for each in vpas))

    exported = reader.run("report", "-o", "patch").stdout

    patches = {each["metadata"]["name"]: written(each)["app"] for each in yaml.safe_load_all(exported)}
    assert set(patches) == {"old", "hungry"} and patches["old"] == Size(memory=patches["old"].memory)
    for words in (
        "app cpu is left out: an HPA scales on its utilisation",
        "young: nothing to change app is left out: it is young",
        "app cpu request is left out: the target, 950m, is within a tenth of 1",
        "proxy is left out: it is not in the template",
        "plain: nothing to change It has no VPA",
        "a Job's pod template cannot change. Give app these requests/limits: cpu 300m/2, memory 640Mi/4Gi",
        "Raise the quota quota first",
    ):
        assert words in comments(exported)


def test_a_limit_range_gives_the_defaults_and_bounds_the_patch(ns, reader, tmp_path):
    defaults = {"default": {"cpu": "2", "memory": "512Mi"}, "defaultRequest": {"cpu": "1", "memory": "512Mi"}}
    ns.limit_range({**defaults, "min": {"cpu": "450m"}, "max": {"memory": "620Mi"}})
    web = ns.workload("web", container(cpu=None, memory=None), replicas=1)
    advise(ns, web)

    (file := tmp_path / "patch.yaml").write_text(reader.run("report", "-o", "patch").stdout)
    ns.cluster.kubectl("patch", "-f", file, "--patch-file", file)

    assert written(web.get()) == {"app": size("450m", "600Mi/600Mi")}
    assert web.next_pod().spec_size() == size("450m/2", "600Mi/600Mi")
    assert is_final(reader)


def test_a_custom_kind_gets_a_json_patch(ns, tmp_path):
    group = f"{ns.name}.example.com"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}]
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": "Herd", "plural": "herds"}, "versions": versions}
    crd = ns.create(manifest("CustomResourceDefinition", f"herds.{group}", spec=spec))
    eventually(lambda: crd.condition("Established").get("status") == "True")
    template = ns.template("web", container("logs"), container(**ROOMY))
    body = {"apiVersion": f"{group}/v1alpha1", "kind": "Herd", "metadata": {"name": "web"}, "spec": {"template": template}}
    web = ns.owner(body)
    ns.pod("web-0", container("proxy"), *template["spec"]["containers"], owner=web)
    advise(ns, web, limits="cpu=Remove,memory=Keep")
    rule = {"apiGroups": [group], "resources": ["herds"], "verbs": ["list", "watch"]}
    reader = Reader(ns, tmp_path, rules=[*documented_rules(), rule])

    plain = reader.run("report", "-o", "patch").stdout
    built = kustomized(ns, tmp_path, reader.run("report", "-o", "kustomize").stdout, [body])

    assert not any(yaml.safe_load_all(plain)) and "takes no strategic merge patch" in comments(plain)
    web.patch({"spec": yaml.safe_load(built)["spec"]})
    assert written(web.get()) == {"logs": size("100m", "128Mi"), "app": size("300m", "640Mi/4Gi")}
    assert is_final(reader)


def test_snug_gets_no_vpa_for_itself(ns, reader):
    ns.workload("snug", replicas=1, pod_metadata={"labels": {"app.kubernetes.io/name": "snug"}})
    ns.workload("web", replicas=1)
    assert [each["metadata"]["name"] for each in yaml.safe_load_all(reader.run("report", "-o", "vpa").stdout)] == ["web"]
