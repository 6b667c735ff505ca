"""What the chart renders, for each way to set it up."""

import base64
import json
import re
import shutil
import subprocess

import pytest
import yaml

from support import REPOSITORY
from support.chart import CHART, arguments, of_kind, render
from support.processes import program, run
from support.snug import BINARY

SUPPLIED = {"tls": {"create": True, "caCert": "the CA", "cert": "the certificate", "key": "the key"}}
CERT_MANAGER = {"certManager": {"enabled": True, "createSelfSignedIssuer": {"enabled": True}}}
SELECTING = {"mutatingWebhookConfiguration": {"objectSelector": {"matchLabels": {"sized": "yes"}}}}
SETUPS = {
    "default": {},
    "split": {"splitRoles": True, "vpaObjectNamespace": "shop", "admissionController": SUPPLIED},
    "tuned": {
        "ignoredVpaObjectNamespaces": ["kube-system", "vault"],
        "inPlace": False,
        "algorithm": "steady",
        "limits": "cpu=keep, memory=Fit",
        "minHistory": "0s",
        "minLimitHistory": "14d",
        "canaryWait": "1m",
        "usageSource": "kubelet",
        "upstreamLeases": ["vpa-main", "infra/vpa-second"],
        "admissionController": {"registerWebhook": True},
    },
    "cert-manager": {"admissionController": CERT_MANAGER},
    "dry run": {"dryRun": True, "algorithm": "classic"},
    "split dry run": {"dryRun": True, "splitRoles": True, "algorithm": "adaptive"},
    "own secret": {
        "replicas": 1,
        "leaderElection": {"enabled": False},
        "recommender": {"enabled": False},
        "admissionController": {"certGen": {"enabled": False}},
    },
    "no webhook": {"admissionController": {"enabled": False}},
}


def rules(objects):
    return [rule for each in objects if each["kind"] in ("Role", "ClusterRole") for rule in each["rules"]]


def test_lint():
    assert "0 chart(s) failed" in run([program("helm"), "lint", "--strict", CHART])


def complaint_about(deployment, tmp_path):
    """All that snug says before it gets as far as a kubeconfig that is missing."""
    missing = tmp_path / "no-kubeconfig"
    command = [BINARY, *arguments(deployment), f"--kubeconfig={missing}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    *earlier, last = (done.stdout + done.stderr).splitlines()
    return "\n".join(earlier if str(missing) in last else [*earlier, last])


@pytest.mark.parametrize("setup", SETUPS)
def test_the_binary_accepts_the_arguments(setup, tmp_path):
    for deployment in of_kind(render(values=SETUPS[setup]), "Deployment"):
        assert complaint_about(deployment, tmp_path) == ""


def test_external_metrics_are_named_in_the_extra_arguments(tmp_path):
    names = ["--external-metrics-cpu-metric=cpu", "--external-metrics-memory-metric=memory"]
    [deployment] = of_kind(render(values={"usageSource": "external", "extraArgs": names}), "Deployment")

    assert complaint_about(deployment, tmp_path) == ""


def test_the_values_agree_with_the_flags_that_they_set():
    values = yaml.safe_load((CHART / "values.yaml").read_text())
    schema = json.loads((CHART / "values.schema.json").read_text())["definitions"]["values"]["properties"]
    declared = re.findall(r"^  (--[\w-]+) ([^\s=]+)=?(\S*)", run([BINARY, "run", "--help"]), re.MULTILINE)
    choices = {flag: kind.split("|") for flag, kind, _ in declared}
    defaults = {flag: default for flag, _, default in declared}

    assert schema["algorithm"]["enum"] == ["", *choices["--algorithm"]]
    assert schema["usageSource"]["enum"] == choices["--usage-source"]
    repeated = {
        "--usage-source": values["usageSource"],
        "--port": str(values["admissionController"]["service"]["ports"][0]["targetPort"]),
        "--leader-elect-lease-duration": values["leaderElection"]["leaseDuration"],
        "--leader-elect-renew-deadline": values["leaderElection"]["renewDeadline"],
        "--leader-elect-retry-period": values["leaderElection"]["retryPeriod"],
    }
    assert repeated == {flag: defaults[flag] for flag in repeated}

    templated = set(re.findall(r"^- (--[\w-]+)=", (CHART / "templates/_args.tpl").read_text(), re.MULTILINE))
    deployments = [each for setup in SETUPS.values() for each in of_kind(render(values=setup), "Deployment")]
    assert templated == {argument.split("=")[0] for each in deployments for argument in arguments(each)[1:]}


@pytest.mark.parametrize("setup", SETUPS)
def test_no_wildcards_and_secrets_and_webhooks_only_by_name(setup):
    for rule in rules(render(values=SETUPS[setup])):
        assert not any("*" in word for words in rule.values() for word in words)
        assert "nodes/proxy" not in rule["resources"]
        if "secrets" in rule["resources"]:
            assert rule["resourceNames"] == ["snug-tls"]
        if {"mutatingwebhookconfigurations", "leases"} & set(rule["resources"]):
            assert rule.get("resourceNames") or not {"update", "patch", "delete"} & set(rule["verbs"])


@pytest.mark.parametrize("setup", SETUPS)
def test_the_pods_ask_for_nothing_that_openshifts_restricted_v2_rules_refuse(setup):
    given_by_openshift = {"runAsUser", "runAsGroup", "fsGroup", "supplementalGroups", "seLinuxOptions"}
    for deployment in of_kind(render(values=SETUPS[setup]), "Deployment"):
        pod = deployment["spec"]["template"]["spec"]
        [container] = pod["containers"]
        context = pod["securityContext"] | container["securityContext"]
        assert not given_by_openshift & context.keys()
        assert context["runAsNonRoot"] and context["allowPrivilegeEscalation"] is False
        assert (context["capabilities"], context["seccompProfile"]) == ({"drop": ["ALL"]}, {"type": "RuntimeDefault"})
        assert not any(field.startswith("host") for field in pod)
        assert all(port["containerPort"] >= 1024 and "hostPort" not in port for port in container["ports"])
        assert all(volume.keys() == {"name", "secret"} for volume in pod.get("volumes", []))


def test_a_dry_run_may_only_read_and_has_no_webhook():
    objects = render(values={"dryRun": True})

    assert {verb for rule in rules(objects) for verb in rule["verbs"]} == {"get", "list", "watch"}
    assert not of_kind(objects, "MutatingWebhookConfiguration")


def test_by_default_no_certificate_is_rendered_and_no_algorithm_chosen():
    objects = render()

    [secret] = of_kind(objects, "Secret")
    [webhook] = of_kind(objects, "MutatingWebhookConfiguration")[0]["webhooks"]
    [deployment] = of_kind(objects, "Deployment")
    assert "data" not in secret and "caBundle" not in webhook["clientConfig"]
    assert not any(argument.startswith("--algorithm") for argument in arguments(deployment))


def test_supplied_certificates_are_mounted_and_come_with_a_webhook():
    objects = render(values={"admissionController": SUPPLIED})

    [secret] = of_kind(objects, "Secret")
    [deployment] = of_kind(objects, "Deployment")
    pod = deployment["spec"]["template"]["spec"]
    [mount] = pod["containers"][0]["volumeMounts"]
    flags = dict(argument.split("=") for argument in arguments(deployment)[1:])
    files = {f"{mount['mountPath']}/{key}": base64.b64decode(text).decode() for key, text in secret["data"].items()}
    assert pod["volumes"] == [{"name": mount["name"], "secret": {"secretName": secret["metadata"]["name"]}}]
    assert [files[flags[name]] for name in ("--client-ca-file", "--tls-cert-file", "--tls-private-key")] == [
        "the CA",
        "the certificate",
        "the key",
    ]
    assert of_kind(objects, "MutatingWebhookConfiguration") and flags["--patch-ca-bundle"] == "true"


def test_cert_manager_issues_for_the_service_and_injects_its_authority():
    objects = render(namespace="infra", values={"admissionController": CERT_MANAGER})

    certificates = {each["metadata"]["name"]: each["spec"] for each in of_kind(objects, "Certificate")}
    issuers = {each["metadata"]["name"] for each in of_kind(objects, "Issuer")}
    [webhooks] = of_kind(objects, "MutatingWebhookConfiguration")
    assert webhooks["metadata"]["annotations"] == {"cert-manager.io/inject-ca-from": "infra/snug-webhook"}
    assert certificates["snug-webhook"]["dnsNames"] == ["snug-webhook.infra.svc"]
    assert certificates["snug-webhook"]["secretName"] == "snug-tls"
    assert certificates["snug-webhook"]["privateKey"] == {"algorithm": "ECDSA", "size": 256, "rotationPolicy": "Always"}
    assert {each["issuerRef"]["name"] for each in certificates.values()} == issuers
    assert not of_kind(objects, "Secret")


def test_a_role_overrides_the_shared_settings_and_adds_to_the_lists():
    updater = {"replicas": 1, "resources": {"limits": {"memory": "1Gi"}}, "extraArgs": ["--min-replicas=1"]}
    objects = render(values={"splitRoles": True, "extraArgs": ["--v=2"], "updater": updater})

    deployments = {each["metadata"]["name"]: each for each in of_kind(objects, "Deployment")}
    limits = {
        name: each["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["memory"]
        for name, each in deployments.items()
    }
    assert limits == {"snug-recommender": "512Mi", "snug-updater": "1Gi", "snug-admission-controller": "512Mi"}
    assert arguments(deployments["snug-updater"])[-2:] == ["--v=2", "--min-replicas=1"]
    assert arguments(deployments["snug-recommender"])[-1] == "--v=2"
    budgets = {each["metadata"]["name"] for each in of_kind(objects, "PodDisruptionBudget")}
    assert budgets == {"snug-recommender", "snug-admission-controller"}


def test_roles_that_run_apart_agree_on_the_flags_that_they_share():
    values = {
        **SETUPS["tuned"],
        "splitRoles": True,
        "recommender": {"extraArgs": ["--oom-bump-up-ratio", "2", "--recommender-name=other"]},
        "updater": {"extraArgs": ["--larger-nodes=8/32Gi"]},
    }
    shared = ["--in-place=false", "--limits=cpu=keep,memory=Fit", "--min-history=0s", "--min-limit-history=14d"]
    given = [" ".join(arguments(each)) for each in of_kind(render(values=values), "Deployment")]

    assert len(given) == 3
    for line in given:
        assert all(flag in line for flag in [*shared, "--larger-nodes=8/32Gi"])
        assert re.search("--oom-bump-up-ratio[= ]2", line)
        assert ("--webhook-config-name=snug-webhook-config" in line) != ("--roles=recommender" in line)
        assert ("--recommender-name" in line) == ("--roles=recommender" in line)


def test_a_plain_copy_and_a_package_of_the_chart_have_the_projects_crds(tmp_path):
    copy = shutil.copytree(CHART, tmp_path / "snug", symlinks=True)
    run([program("helm"), "package", copy, "--destination", tmp_path / "packed"])
    [package] = (tmp_path / "packed").iterdir()

    def files(folder):
        return {each.name: each.read_text() for each in folder.iterdir()}

    assert files(copy / "crds") == files(REPOSITORY / "crds"), "copy crds/ to charts/snug/crds/"
    for chart in (copy, package):
        assert run([program("helm"), "template", "--include-crds", chart]).count("kind: CustomResourceDefinition") == 3


@pytest.mark.parametrize(
    "values, complaint",
    [
        ({"replica": 3}, "replica"),
        ({"updater": {"enable": False}}, "enable"),
        ({"algorithm": "fast"}, "algorithm"),
        ({"limits": "Remove"}, "limits"),
        ({"minHistory": "24"}, "minHistory"),
        ({"customOwners": [{"apiGroup": "example.com", "resources": ["*"]}]}, "customOwners"),
        ({"splitRoles": False, "updater": {"replicas": 3}}, "updater.replicas needs splitRoles=true"),
        ({"leaderElection": {"enabled": False}}, "needs replicas=1"),
        ({"vpaObjectNamespace": "a", "ignoredVpaObjectNamespaces": ["b"]}, "set only one of vpaObjectNamespace"),
        ({"admissionController": {**SUPPLIED, **CERT_MANAGER}}, "set only one of certManager.enabled and tls.create"),
        ({"admissionController": {"certManager": {"enabled": True}}}, "exactly one of issuerRef"),
        ({"admissionController": {"tls": {"create": True}}}, "needs tls.caCert"),
        ({"admissionController": {"registerWebhook": True, **SELECTING}}, "no selectors or annotations"),
    ],
)
def test_mistaken_values_are_refused_by_name(values, complaint):
    with pytest.raises(RuntimeError, match=complaint):
        render(values=values)
