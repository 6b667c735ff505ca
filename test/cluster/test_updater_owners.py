"""Disruptions under custom owners: stand-ins for Argo Rollouts, KEDA and a database operator."""

from test_targets import child, custom, may_read_stand_ins, owned_by

from support import manifests
from support.manifests import container
from support.quantity import Mi
from support.updating import EVICTING, SHORT_CANARY, cpus, held, memories
from support.waiting import eventually

RESTARTING = container(restarts_on=["memory"])


@may_read_stand_ins
def test_a_rollout_is_not_disrupted_during_a_canary_or_while_it_is_paused(ns, snug):
    rollout = custom(ns, "Rollout", "web", scalable=True, size=3, paused=True)

    def revision(name, replicas):
        labels = {"rollouts-pod-template-hash": name}
        template = ns.template("web", metadata={"labels": labels})
        body = manifests.workload("ReplicaSet", f"web-{name}", replicas, template)
        body["spec"]["selector"] = {"matchLabels": labels}
        body["metadata"] |= owned_by(rollout)
        return ns.create(body)

    revision("stable", 2)
    canary = revision("canary", 1)
    eventually(lambda: sum(pod.ready for pod in rollout.pods()) == 3)
    vpa = ns.vpa(rollout, "Recreate")
    vpa.recommend(cpu="300m", memory="128Mi")
    snug.start(EVICTING)

    held(vpa, "OtherRevision")
    rollout.patch({"spec": {"paused": False}})
    held(vpa, "Rollout")
    assert not rollout.history.evictions()

    canary.delete()
    eventually(lambda: cpus(rollout) == [300] * 2)


@may_read_stand_ins
def test_the_running_job_of_a_scaled_job_gets_the_free_part_and_is_never_restarted(ns, snug):
    scaler = custom(ns, "ScaledJob", "import", jobTargetRef={})
    body = manifests.workload("Job", "import", 2, ns.template("import", RESTARTING, restartPolicy="OnFailure"))
    job = ns.owner(body | {"metadata": body["metadata"] | owned_by(scaler)})
    vpa = ns.vpa(scaler)
    vpa.recommend(cpu="300m", memory="256Mi")
    snug.start(EVICTING, SHORT_CANARY)

    held(vpa, "RunningJob")
    eventually(lambda: cpus(job) == [300] * 2)
    assert memories(job) == [128 * Mi] * 2 and job.history.most_down() == 0


@may_read_stand_ins
def test_a_database_with_no_template_and_no_scale_is_restarted_within_its_pdb(ns, snug):
    database = custom(ns, "Database", "db", replicas=4)
    for index in range(4):
        ns.pod(f"db-{index}", RESTARTING, owner=database)
    database.wait_ready()
    pdb = ns.pdb(database, maxUnavailable=1)
    vpa = ns.vpa(database)
    vpa.recommend(cpu="100m", memory="256Mi")
    snug.start(EVICTING)

    # Without `/scale`, Kubernetes cannot work out `maxUnavailable`.
    held(vpa, "PDBSyncFailed", saying="minAvailable")
    pdb.patch({"spec": {"maxUnavailable": None, "minAvailable": 3}})
    eventually(lambda: memories(database) == [256 * Mi] * 4)
    assert database.history.most_down() == 1 and not database.history.evictions()


@may_read_stand_ins
def test_the_stateful_set_of_a_database_is_evicted_one_pod_at_a_time(ns, snug):
    database = custom(ns, "Database", "db")
    members = child(ns, "StatefulSet", database, 3)
    ns.vpa(database, "Recreate").recommend(cpu="300m", memory="128Mi")
    snug.start(EVICTING)

    eventually(lambda: cpus(members) == [300] * 3)
    assert len(members.history.evictions()) == 3 and members.history.most_down() == 1
