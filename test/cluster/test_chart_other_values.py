"""The values files of the charts that people come from. These have those files' keys and kinds of value."""

import pytest

from support.chart import arguments, of_kind, render

ROLES = {"recommender": "recommender", "updater": "updater", "admissionController": "admission-controller"}
MOUNTED = {
    "tls": {"secretName": "vpa-tls-certs"},
    "volumes": [
        {"name": "tls-certs", "secret": {"secretName": "vpa-tls-certs", "items": [{"key": "ca", "path": "caCert.pem"}]}}
    ],
    "volumeMounts": [{"name": "tls-certs", "mountPath": "/etc/tls-certs", "readOnly": True}],
}


def upstream_values(**admission):
    values = {
        "nameOverride": None,
        "fullnameOverride": None,
        "crds": {"enabled": True, "keep": True},
        "extraObjects": [],
    }
    values |= {"podSecurityContext": {"runAsNonRoot": True, "runAsUser": 65534}, "containerSecurityContext": {}}
    for key, name in ROLES.items():
        values[key] = {
            "enabled": True,
            "image": {"repository": f"autoscaling/vpa-{name}", "tag": None, "pullPolicy": "IfNotPresent"},
            "serviceAccount": {"create": True, "labels": {}, "annotations": {}},
            "replicas": 2,
            "logLevel": 4,
            "extraArgs": ["--in-place-skip-disruption-budget=true"] if key == "updater" else [],
            "resources": {},
            "nodeSelector": {},
            "podDisruptionBudget": {"enabled": True, "minAvailable": 1, "maxUnavailable": None},
            "priorityClassName": None,
        }
    for key in ("recommender", "updater"):
        values[key]["leaderElection"] = {"enabled": None, "resourceNamespace": "", "resourceName": f"vpa-{key}-lease"}
    manager = {
        "enabled": False,
        "createSelfSignedIssuer": {"enabled": False, "duration": "8760h", "renewBefore": "720h"},
        "issuerRef": {"name": "", "kind": "ClusterIssuer", "group": "cert-manager.io"},
        "privateKey": {"algorithm": "RSA", "size": 2048},
        "annotations": {},
    }
    values["admissionController"] |= MOUNTED | {
        "service": {"name": "vpa-webhook", "ports": [{"port": 443, "protocol": "TCP", "targetPort": 8000}]},
        "certGen": {"enabled": True, "image": {"repository": "certgen"}, "env": {}, "priorityClassName": ""},
        "certManager": manager,
    }
    for key, changes in admission.items():
        values["admissionController"][key] |= changes
    return values


def pods_of(objects):
    return {each["metadata"]["name"]: each["spec"]["template"]["spec"] for each in of_kind(objects, "Deployment")}


def test_upstreams_values_run_snug_in_each_role(ns):
    objects = render(namespace=ns.name, values=upstream_values())

    pods = pods_of(objects)
    assert pods.keys() == {f"snug-{name}" for name in ROLES.values()}
    for pod in pods.values():
        [container] = pod["containers"]
        assert container["image"].startswith("snug:") and "--v=4" in container["args"]
        assert container["resources"] and "volumes" not in pod and "volumeMounts" not in container
    assert "--leader-elect=true" in pods["snug-updater"]["containers"][0]["args"]
    assert [each["metadata"]["name"] for each in of_kind(objects, "Secret")] == ["snug-tls"]
    [service] = (each for each in of_kind(objects, "Service") if each["metadata"]["name"] == "vpa-webhook")
    assert service["spec"]["selector"]["app.kubernetes.io/component"] == "admission-controller"
    for each in objects:
        if each["kind"] in ("Deployment", "Service", "PodDisruptionBudget"):
            ns.api.create(each, dryRun="All", fieldValidation="Strict")


def test_upstreams_ways_to_get_certificates_work():
    objects = render(values=upstream_values(certGen={"enabled": False}))
    admission = next(each for each in of_kind(objects, "Deployment") if "--roles=admission" in arguments(each))
    assert pods_of(objects)["snug-admission-controller"]["volumes"] == MOUNTED["volumes"]
    assert not any(each.startswith(("--tls-cert-file", "--certificate-secret")) for each in arguments(admission))

    issuer = {"enabled": True, "duration": "8760h", "renewBefore": "720h"}
    objects = render(values=upstream_values(certManager={"enabled": True, "createSelfSignedIssuer": issuer}))
    authority, serving = (each["spec"] for each in of_kind(objects, "Certificate"))
    assert (authority["duration"], serving["privateKey"]["algorithm"]) == ("8760h", "RSA")
    [volume] = pods_of(objects)["snug-admission-controller"]["volumes"]
    assert volume["secret"] == {"secretName": serving["secretName"]}


def test_extra_objects_are_templates():
    text = "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}-text'}}"
    mapping = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "{{ .Release.Name }}-map"}}
    names = {
        each["metadata"]["name"] for each in of_kind(render(values={"extraObjects": [text, mapping]}), "ConfigMap")
    }
    assert {"snug-text", "snug-map"} <= names


@pytest.mark.parametrize(
    "values, advice",
    [
        (
            {"recommender": {"extraArgs": {"v": "4", "pod-recommendation-min-memory-mb": 100}, "replicaCount": 1}},
            [
                'recommender.extraArgs: write the list ["--pod-recommendation-min-memory-mb=100","--v=4"]',
                "recommender.replicas",
            ],
        ),
        (
            {
                "extraDeploy": [],
                "admissionController": {
                    "pdb": {"create": False},
                    "service": {"type": "ClusterIP", "ports": {"https": 443}},
                },
            },
            ["extraDeploy: write extraObjects", "admissionController.podDisruptionBudget", "all of `service`"],
        ),
        ({"updater": {"securityContext": {}}}, ["updater.containerSecurityContext"]),
        ({"updater": {"extraEnvVars": []}}, ["write updater.extraEnv"]),
        ({"admissionController": {"generateCertificate": True}}, ["certGen.enabled"]),
    ],
)
def test_another_charts_values_are_answered_key_by_key(values, advice):
    with pytest.raises(RuntimeError, match="Fairwinds' or cowboysysop's chart") as refusal:
        render(values=values)
    assert all(each in str(refusal.value) for each in advice)
