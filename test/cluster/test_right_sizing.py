"""The main job, end to end."""

from support.handles import Size
from support.manifests import container
from support.quantity import Mi
from support.waiting import eventually


def fits_the_load(size):
    return size.cpu >= 500 and size.memory >= 400 * Mi


def test_running_pods_are_resized_in_place_and_a_new_one_is_created_at_the_right_size(ns, snug):
    web = ns.workload(
        "web", container(cpu="10m", memory="64Mi"), replicas=3, behaviour=dict(cpu="500m", memory="400Mi")
    )
    ns.vpa(web, mode="InPlaceOrRecreate")

    snug.start()

    eventually(lambda: all(map(fits_the_load, web.sizes())))
    assert not web.history.evictions() and not web.history.restarts()
    assert web.history.most_down() == 0

    running = {pod.name for pod in web.pods()}
    web.scale(4)
    [fourth] = [pod for pod in web.wait_ready() if pod.name not in running]
    [created] = [entry for entry in web.history.entries("created") if entry.pod == fourth.name]
    assert fits_the_load(Size.of(created.resources["app"]))
