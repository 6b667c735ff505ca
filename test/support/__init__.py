"""A local Kubernetes cluster for the tests and the demo: a real control plane with simulated nodes."""

from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
