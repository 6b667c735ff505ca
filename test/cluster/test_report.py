"""`snug report`, as a person with read-only rights runs it, and its page in Chromium."""

import csv
import io
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from support.api import manifest
from support.browser import browser
from support.manifests import container
from support.processes import free_port
from support.prometheus import Recorded, backfilled_prometheus
from support.quantity import Gi, Mi
from support.reader import Reader
from support.waiting import eventually


@pytest.fixture
def reader(ns, tmp_path):
    return Reader(ns, tmp_path)


def amounts(cpu, memory):
    return {"cpuMillicores": cpu, "memoryBytes": memory}


def by_name(report):
    return {each["name"]: each for each in report["items"]}


def open_page(page, reader, folder, *arguments):
    (folder / "report.html").write_text(reader.run("report", "-o", "html", *arguments).stdout)
    page.open(folder / "report.html")


def test_it_ranks_waste_and_risk_beside_what_the_controller_freed(ns, new_namespace, snug, reader):
    other = new_namespace()
    other.patch({"metadata": {"labels": {"team": "data"}}})
    mine = {"labels": {"test": ns.name}}
    shop = {"labels": {"test": ns.name, "team": "shop"}}
    idle = ns.workload("idle", container(cpu="2", memory="4Gi"), pod_metadata=shop)
    ns.vpa(idle, mode="Off").recommend(cpu="500m", memory="1Gi")
    done = ns.workload("done", container(cpu="1", memory="256Mi"), replicas=1, pod_metadata=shop)
    ns.vpa(done).recommend(cpu="250m", memory="512Mi")
    limited = container(memory="100Mi/100Mi")
    ns.workload("tight", limited, replicas=1, pod_metadata=mine, behaviour=dict(memory="92Mi"))
    other.workload("killed", limited, replicas=1, pod_metadata=mine).oom_kill()
    snug.start("--roles=updater")
    everything = ["-A", "-l", f"test={ns.name}", "--price-per-core=20", "--price-per-gib=4"]

    def settled():
        report = reader.json("report", *everything)
        items = by_name(report)
        assert items["done"]["freed"] == amounts(750, -256 * Mi)
        assert items["tight"]["risk"]["signs"] == ["memory at 92% of the limit"]
        assert items["killed"]["risk"]["oomKills"] == 1
        return report

    report = eventually(settled)
    assert report["items"][0]["name"] == "idle" and report["items"][0]["waste"] == amounts(3000, 6 * Gi)
    assert (report["total"]["cost"]["waste"], report["total"]["cost"]["freed"]) == (84, 14)
    assert by_name(report)["tight"]["vpa"] is by_name(report)["tight"]["target"] is None
    assert [(each["name"], each["workloads"]) for each in report["groups"]] == [(ns.name, 3), (other.name, 1)]
    teams = reader.json("report", *everything, "--group-by=team", "--sort-by=risk")
    assert {each["name"]: each["pods"] for each in teams["groups"]} == {"shop": 3, "data": 1, "<none>": 1}
    assert list(by_name(teams))[:2] == ["killed", "tight"]

    table = reader.run("report", *everything, "--exit-code", code=4).stdout
    assert f"{ns.name} deployment/idle Off 2 4 1 3 0 8Gi 2Gi 6Gi 0 84.00 0.00" in " ".join(table.split())
    assert "Freed so far, less increases: 750m CPU and -256Mi of memory, worth 14.00." in table
    assert table.split("AT RISK")[1].split()[2] == "deployment/killed" and "\x1b" not in table
    assert "\x1b[33m6Gi" in reader.on_terminal("report")
    assert 'has the label "taem". Did you mean team?' in reader.run("report", "--group-by=taem").stderr
    assert "SHORT" in reader.run("report", "-o", "wide", "-l", "team=shop", "--exit-code").stdout
    assert yaml.safe_load(reader.run("report", "-o", "yaml", *everything).stdout)["items"][0]["mode"] == "Off"
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(reader.run("report", "-ocsv", *everything).stdout))}
    assert (float(rows["idle"]["cpu_waste_cores"]), int(rows["done"]["memory_freed_bytes"])) == (3, -256 * Mi)
    assert rows["tight"]["cpu_target_cores"] == ""


def test_names_and_messages_stay_text_in_the_page_and_the_csv(ns, reader, tmp_path):
    name = '=1+1,"</template><img src=x onerror="document.title=1">'
    message = "@SUM(A1)\r\n</p></template><script>document.title=1</script> &amp; é"
    target = {"apiVersion": "unknown.example/v1", "kind": "<i>", "name": name}
    metadata = {"ownerReferences": [{**target, "uid": "1", "controller": True}]}
    ns.create(manifest("Pod", "odd", metadata=metadata, spec={"containers": [container()]}))
    [printed] = yaml.safe_load_all(reader.run("report", "-o", "vpa").stdout)
    assert printed["spec"]["targetRef"] == target
    vpa = ns.vpa(target, name="odd")
    condition = {"type": "A", "status": "True", "message": message}
    ns.api.patch(f"{vpa.path}/status", {"status": {"conditions": [condition]}})

    [row] = csv.DictReader(io.StringIO(reader.run("report", "-o", "csv").stdout))
    assert (row["name"], row["messages"]) == ("'" + name, "'" + message.replace("\r\n", "  "))
    with browser(tmp_path) as page:
        open_page(page, reader, tmp_path, "--group-by=<i>")
        page.click("//table[@id='workloads']/tbody//button")
        assert page.texts("#workloads tbody th") == [f"<i>/{name}"]
        assert page.texts(".details p") == [message.replace("\r", "")]
        assert page.texts("img, i, body script") == [] and page.texts("title") == ["snug report"]
        assert page.errors() == []


@contextmanager
def tenant_gate(prometheus):
    """Passes on only the queries of the tenant `shop`, as Mimir would."""

    class Gate(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            known = self.headers["X-Scope-OrgID"] == "shop"
            body = direct.open(prometheus + self.path, form).read() if known else b"no org id"
            self.send_response(200 if known else 401)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Gate) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_workloads_without_a_vpa_are_sized_from_prometheus_and_get_vpas_in_mode_off(ns, reader, tmp_path):
    web = ns.workload("web", container(cpu="2", memory="4Gi"), replicas=1)
    ns.workload("web", kind="CronJob", pod_metadata={"labels": {"app": "nightly"}})
    ns.pod("alone")
    recorded = [
        Recorded(ns.name, web.pods()[0].name, cores, memory, hours_ago=(60, 0), labels={"cluster": cluster})
        for cluster, cores, memory in [("prod", 0.4, 500 * Mi), ("staging", 3, 9 * Gi)]
    ]
    with backfilled_prometheus(tmp_path / "prometheus", recorded) as url, tenant_gate(url) as gate:
        flags = [f"--prometheus-address={gate}", "--prometheus-header", "X-Scope-OrgID: shop"]
        prod = [*flags, '--prometheus-matcher=cluster="prod"']
        sized, *others = reader.json("report", *prod)["items"]
        assert (sized["kind"], sized["vpa"], sized["targetFrom"]) == ("Deployment", None, "Prometheus")
        assert 400 <= sized["target"]["cpuMillicores"] < 550 and 500 * Mi <= sized["target"]["memoryBytes"] < 700 * Mi
        assert [each["target"] for each in others] == [None, None]
        assert reader.json("report", *flags)["total"]["short"]["memoryBytes"] > 5 * Gi
        assert "check the --container-*-label" in reader.run("report", *flags, '--prometheus-matcher=a="b"').stderr
        assert "assume its default flags" in reader.run("report", *prod).stderr
        assert "--prometheus-header" in reader.run("report", flags[0], code=3).stderr
        assert reader.run("report", "-o", "html", *prod).stdout.count('<path class="usage"') >= 2

        ns.cluster.kubectl("apply", "-f", "-", stdin=reader.run("report", "-o", "vpa").stdout)
        made = [each["spec"] for each in ns.items("VerticalPodAutoscaler")]
        assert [(each["targetRef"]["kind"], each["updatePolicy"]["updateMode"]) for each in made] == [
            ("CronJob", "Off"),
            ("Deployment", "Off"),
        ]
        assert "that can have a VPA has one" in reader.run("report", "-o", "vpa").stderr
        # Where nothing is resized in place, the forecast is the target.
        [explained] = reader.json("explain", "deploy/web", *prod, "--run-flag=--in-place=false")["items"]
        at_target = reader.json("report", *prod, "--run-flag=--in-place=false")["items"][0]["target"]["memoryBytes"]
        assert explained["containers"][0]["memoryBytes"]["evidence"]["target"] == at_target
        assert sized["target"]["memoryBytes"] < at_target

    done = reader.run("report", f"--prometheus-address=http://127.0.0.1:{free_port()}", code=3)
    assert "deployment/web" in done.stdout and "check --prometheus-address" in done.stderr


@pytest.mark.private_cluster(crds=False, metrics=False, nodes=())
def test_a_cluster_without_snug_gets_a_page_with_no_workload_and_with_2000(ns, reader, tmp_path):
    assert "There is no workload in the cluster. Choose another" in reader.run("report", "-A").stderr
    assert reader.json("report", "-A")["items"] == []
    assert "Install snug" in reader.run("explain", "web", code=1).stderr
    cpus = {f"pod/job-{index}": index * 7 % 2000 + 1 for index in range(2000)}

    def create(name):
        spec = {"containers": [container(cpu=f"{cpus[name]}m")], "schedulerName": "none"}
        ns.create(manifest("Pod", name.removeprefix("pod/"), spec=spec))

    with browser(tmp_path) as page:
        open_page(page, reader, tmp_path, "-A")
        assert "There is no workload" in page.texts(".warning")[0] and page.texts("table") == []
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(create, cpus))
        open_page(page, reader, tmp_path, "-A")
        page.click("//button[.='pod/job-1']")

        def sorted_by(title):
            page.click(f"//table[@id='workloads']/thead//button[.='{title}']")
            return page.texts("#workloads tbody th")

        assert sorted_by("CPUrequest") == sorted(cpus, key=cpus.get, reverse=True)
        assert sorted_by("CPUrequest") == sorted(cpus, key=cpus.get)
        assert sorted_by("Workload") == list(cpus)
        assert page.texts("#workloads tbody:nth-of-type(2) tspan") == ["request 8m", "request 128Mi"]
        page.type("//input", "job-1999")
        assert page.texts("#workloads tbody:not([hidden]) th") == ["pod/job-1999"]
        assert page.errors() == [] and page.evaluate("performance.getEntriesByType('resource')") == []

    ns.cluster.write_kubeconfig(tmp_path / "down", server=f"https://127.0.0.1:{free_port()}")
    assert "Check --context" in reader.run("report", f"--kubeconfig={tmp_path}/down", code=1).stderr
