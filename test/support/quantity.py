"""Kubernetes quantities as numbers."""

import math
import re
from fractions import Fraction

Quantity = str | int | float

Mi = 2**20
Gi = 2**30

_SUFFIXES = {
    **{letter.strip(): Fraction(1000) ** power for power, letter in enumerate("num kMGTPE", start=-3)},
    **{letter + "i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", start=1)},
}


def _exact(quantity: Quantity) -> Fraction:
    match = re.fullmatch(r"(.*[\d.])([A-Za-z]*)", str(quantity))
    if not match or match[2] not in _SUFFIXES:
        raise ValueError(f"not a quantity: {quantity!r}")
    return Fraction(match[1]) * _SUFFIXES[match[2]]


def millicores(quantity: Quantity) -> int:
    return math.ceil(_exact(quantity) * 1000)


def byte_count(quantity: Quantity) -> int:
    return math.ceil(_exact(quantity))


def amount(resource: str, quantity: Quantity) -> int:
    """Millicores of `cpu`, bytes of `memory`."""
    return millicores(quantity) if resource == "cpu" else byte_count(quantity)
