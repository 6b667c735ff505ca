"""The webhook's certificates, its registration and its lease."""

import ssl

import pytest

from support.api import manifest, path_of
from support.certificates import issue, new_authority
from support.snug import Snug
from support.waiting import consistently, eventually
from support.webhook import admitting, connect, published_bundle, served_certificate

ALONE = "--roles=admission"
FILES = ("--client-ca-file", "--tls-cert-file", "--tls-private-key")


@pytest.fixture
def is_sized(ns):
    """Whether the API server reaches the webhook right now."""
    web = ns.workload("web", replicas=0, wait=False)
    ns.vpa(web).recommend(cpu="400m")
    return lambda: ns.pod("new", owner=web, dry_run=True).spec_size().cpu == 400


def test_two_replicas_agree_on_a_certificate_and_rotate_it_with_no_gap(new_installation, is_sized):
    installation = new_installation()
    replicas = [Snug(installation), Snug(installation)]

    def start(*flags):
        for each in replicas:
            each.start(ALONE, f"--webhook-port={replicas[0].webhook_port}", *flags, without=FILES, wait=False)
        eventually(lambda: all(each.http("/readyz")[0] == 200 for each in replicas) and is_sized())

    start()
    [first] = {served_certificate(each) for each in replicas}
    assert sum(len(each.logs(msg="issued a webhook certificate")) for each in replicas) == 1

    for each in replicas:
        each.stop()
    start("--certificate-lifetime=24s")
    gaps = []

    def rotated():
        gaps.extend([] if is_sized() else ["a pod went in unsized"])
        return first not in {served_certificate(each) for each in replicas}

    eventually(rotated)
    assert is_sized() and not gaps
    assert published_bundle(replicas[0]).count("BEGIN CERTIFICATE") >= 2


def test_supplied_files_are_reloaded_with_their_authority_and_broken_ones_are_not(snug, is_sized, tmp_path):
    mount = tmp_path / "mount"

    def supply(name, key=None):
        """As the kubelet updates a mounted Secret."""
        (tmp_path / name).mkdir()
        pair = issue(new_authority(tmp_path / name / "ca"), tmp_path / name / "tls")
        if key:
            pair.key.write_text(key)
        (tmp_path / "next").symlink_to(name)
        (tmp_path / "next").rename(mount)
        return ssl.PEM_cert_to_DER_cert(pair.certificate.read_text())

    first = supply("first")
    paths = [f"{flag}={mount / name}" for flag, name in zip(FILES, ("ca.crt", "tls.crt", "tls.key"))]
    admitting(snug.start(ALONE, *paths))
    assert served_certificate(snug) == first

    second = supply("second")
    eventually(lambda: served_certificate(snug) == second)
    assert all((tmp_path / name / "ca.crt").read_text() in published_bundle(snug) for name in ("first", "second"))

    supply("mismatched", key=(tmp_path / "first/tls.key").read_text())
    eventually(lambda: "cannot be used together" in snug.log_text())
    assert served_certificate(snug) == second and is_sized()

    snug.stop()
    snug.start(ALONE, *paths, wait=False)
    assert snug.wait() == 1
    snug.start(ALONE, f"--tls-cert-file={tmp_path / 'absent.crt'}", wait=False)
    assert snug.wait() == 1 and "--tls-cert-file: cannot read" in snug.log_text()


def test_the_lease_is_renewed_only_while_the_api_server_reaches_the_webhook(ns, snug):
    installation = snug.installation
    lease = path_of("Lease", installation.admission_lease, installation.name)
    unreachable = ("--register-webhook=false", "--status-lease-update-interval=200ms")
    snug.start(ALONE, *unreachable)
    eventually(lambda: "did not get an answer from the webhook" in snug.log_text())
    assert snug.metric("snug_admission_works") == 0
    # It may read the lease of an upstream that another test installed.
    assert {each.verb for each in snug.requests(resource="leases")} <= {"get"}

    snug.stop()
    admitting(snug.start(ALONE, unreachable[1]))
    first = eventually(lambda: ns.api.get(lease))
    eventually(lambda: ns.api.get(lease)["spec"]["renewTime"] > first["spec"]["renewTime"])
    assert first["metadata"]["labels"] == {"app.kubernetes.io/managed-by": "snug"}
    assert not ns.items("VerticalPodAutoscaler")


def test_the_registration_follows_the_flags_and_is_mended_when_changed_or_deleted(ns, snug, is_sized):
    path = path_of("MutatingWebhookConfiguration", snug.installation.webhook_name)
    flags = ("--webhook-timeout-seconds=20", "--webhook-labels=team:platform", "--min-tls-version=tls1_3")
    admitting(snug.start(ALONE, "--status-lease-update-interval=200ms", *flags))
    registered = ns.api.get(path)
    [webhook] = registered["webhooks"]
    assert (webhook["name"], webhook["failurePolicy"], webhook["timeoutSeconds"]) == ("vpa.k8s.io", "Ignore", 20)
    assert registered["metadata"]["labels"] == {"team": "platform", "app.kubernetes.io/managed-by": "snug"}

    older = ssl.create_default_context(cadata=published_bundle(snug))
    older.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(ssl.SSLError):
        connect(snug, older)

    ns.api.patch(path, [{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}], "json")
    eventually(lambda: ns.api.get(path)["webhooks"] == [webhook])
    ns.api.delete(path)
    eventually(lambda: ns.api.get(path)["webhooks"] == [webhook] and is_sized())

    writes = len(snug.logs(msg="updated the webhook configuration"))
    admitting(snug.restart())
    assert len(snug.logs(msg="updated the webhook configuration")) == writes


def test_a_secret_and_a_webhook_that_are_not_snugs_stay_as_they_are(ns, snug):
    installation = snug.installation
    secret = path_of("Secret", installation.tls_secret, installation.name)
    ns.api.patch(secret, {"data": {"password": "c2VjcmV0"}})
    theirs = ns.api.create(manifest("MutatingWebhookConfiguration", installation.webhook_name))
    snug.start(ALONE, without=FILES, wait=False)
    eventually(lambda: "name another with --certificate-secret" in snug.http("/readyz")[1])
    assert ns.api.get(secret)["data"] == {"password": "c2VjcmV0"}

    snug.stop()
    snug.start(ALONE)
    eventually(lambda: "choose another --webhook-config-name" in snug.log_text())
    consistently(lambda: ns.api.get(path_of("MutatingWebhookConfiguration", installation.webhook_name)) == theirs, 1)
