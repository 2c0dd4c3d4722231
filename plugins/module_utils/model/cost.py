"""What a cluster costs in a month, before VAT, at its cloud's list prices."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Charge:
    item: str
    monthly: Decimal | None
    """None if the cloud lists no price for it."""


@dataclass(frozen=True)
class Cost:
    currency: str
    now: Sequence[Charge]
    after: Sequence[Charge] | None = None
    """Once a plan has been carried out."""


def total(charges: Sequence[Charge]) -> Decimal:
    return round(sum((each.monthly or Decimal() for each in charges), Decimal()), 2)
