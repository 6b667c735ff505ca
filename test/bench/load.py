"""The benchmark's cluster: Deployments with a VPA, 3 ReplicaSets and 5 pods of 2 containers, and a node per 50 pods.

Each container has run for an hour, and has a week of history. A fifth of the pods ask for over twice the CPU that
they use. The others are a little off their target. The objects are written directly, as the workload controllers would
leave them. That takes a fraction of the time.
"""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from support import manifests
from support.api import Json, manifest, path_of, path_to
from support.cluster import Cluster
from support.history import A_WEEK, give_history
from support.journal import complete_lines
from support.local_cluster import local_cluster
from support.namespace import Namespace
from support.waiting import eventually

CONTAINERS = ("app", "proxy")
REPLICAS = 5
WORKLOADS_PER_NAMESPACE = 100
WORKLOADS_PER_NODE = 10


def workload_name(index: int) -> str:
    return f"service-{index:05}"


def namespace_name(index: int) -> str:
    return f"team-{index // WORKLOADS_PER_NAMESPACE:03}"


def node_name(index: int) -> str:
    return f"node-{index // WORKLOADS_PER_NODE:04}"


def _template(name: str, revision: int, labels: Json = {}) -> Json:
    env = {f"SETTING_NUMBER_{number}": f"the value of setting {number} for {name}" for number in range(12)}
    containers = [
        manifests.container(each, cpu="500m/2", memory="512Mi/1Gi", env=env, image=f"{name}-{each}:1.{revision}")
        for each in CONTAINERS
    ]
    return {"metadata": {"labels": {"app": name, **labels}}, "spec": {"containers": containers}}


def below(owner: Json, labels: Json) -> Json:
    reference = {key: owner[key] for key in ("apiVersion", "kind")}
    reference |= {key: owner["metadata"][key] for key in ("name", "uid")}
    references = [{**reference, "controller": True}]
    return {"namespace": owner["metadata"]["namespace"], "labels": labels, "ownerReferences": references}


def _cpu_of(index: int, workloads: int) -> str:
    return "200m" if index - index % WORKLOADS_PER_NAMESPACE < workloads / 5 else "420m"


def _create_workload(namespace: Namespace, index: int, pods: int, cpu: str, with_vpa: bool) -> None:
    api, name = namespace.api, workload_name(index)
    here = {"namespace": namespace_name(index)}
    body = manifests.workload("Deployment", name, pods, _template(name, 2))
    deployment = api.create({**body, "metadata": {"name": name, **here}})
    api.patch(f"{path_to(deployment)}/status", {"status": {"observedGeneration": 1}})
    for revision, replicas in enumerate((0, 0, pods)):
        digest = hashlib.sha256(f"{revision}".encode()).hexdigest()[:10]
        template = _template(name, revision, {"pod-template-hash": digest})
        labels = template["metadata"]["labels"]
        spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
        owner = api.create(manifest("ReplicaSet", f"{name}-{digest}", metadata=below(deployment, labels), spec=spec))
    for replica in range(pods):
        spec = {**template["spec"], "nodeName": node_name(index)}
        api.create(manifest("Pod", f"{name}-{digest}-pod{replica:02}", metadata=below(owner, labels), spec=spec))
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
    spec = {"targetRef": target, "updatePolicy": {"updateMode": "InPlaceOrRecreate"}}
    if with_vpa:
        for container in CONTAINERS:
            give_history(namespace, name, A_WEEK, cpu, "420Mi", container)
        api.create(manifest("VerticalPodAutoscaler", name, metadata=here, spec=spec))


def _pods_up(cluster: Cluster) -> int:
    return sum('"kind": "up"' in line for file in cluster.journals.iterdir() for line in complete_lines(file))


@contextmanager
def loaded_cluster(folder: Path, pods: int, replicas: int = REPLICAS, vpas: bool = True) -> Iterator[Cluster]:
    workloads = pods // replicas
    controllers = ["--controllers=serviceaccount,root-ca-cert-publisher"]
    with local_cluster(folder, nodes=(), controller_manager_flags=controllers) as plane:
        cluster = plane.cluster
        for index in range(0, workloads, WORKLOADS_PER_NODE):
            cluster.api.create(manifests.node(node_name(index), cluster.minor, cpu="64", memory="256Gi"))
        namespaces = {}
        for index in range(0, workloads, WORKLOADS_PER_NAMESPACE):
            namespace = namespaces[namespace_name(index)] = Namespace(cluster, namespace_name(index))
            namespace.simulate(speed=1000, metrics_noise=0.05)
            for node in range(index, index + WORKLOADS_PER_NAMESPACE, WORKLOADS_PER_NODE):
                usage = {"cpu": _cpu_of(index, workloads), "memory": "400Mi"}
                namespace.behave(node_name(node), **usage, allocates_after=0, seems_older_by=3600)

        def create(index: int) -> None:
            _create_workload(namespaces[namespace_name(index)], index, replicas, _cpu_of(index, workloads), vpas)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(create, range(workloads)))
        eventually(lambda: _pods_up(cluster) == workloads * replicas, timeout=1800)
        yield cluster


def first_pod(cluster: Cluster, index: int) -> Json:
    path = path_of("Pod", namespace=namespace_name(index))
    return cluster.api.items(path, labelSelector=f"app={workload_name(index)}")[0]
