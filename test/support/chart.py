"""The Helm chart, rendered."""

import json

import yaml

from support import REPOSITORY
from support.api import Json
from support.processes import program, run

CHART = REPOSITORY / "charts/snug"


def render(release: str = "snug", namespace: str = "snug", values: Json = {}) -> list[Json]:
    text = run(
        [program("helm"), "template", release, CHART, f"--namespace={namespace}", "--values=-"], json.dumps(values)
    )
    return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]


def of_kind(objects: list[Json], kind: str) -> list[Json]:
    return [each for each in objects if each["kind"] == kind]


def arguments(deployment: Json) -> list[str]:
    return list(deployment["spec"]["template"]["spec"]["containers"][0]["args"])
