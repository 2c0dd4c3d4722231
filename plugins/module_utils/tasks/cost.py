"""The cost that a plan and `status` show."""

from collections import Counter
from collections.abc import Collection, Sequence

from ..model.cost import Charge, total
from ..model.definition import Cluster
from ..model.errors import Rejected, Unknown
from ..model.record import MachineRecord
from .session import Session
from .task import Result


def cost_of(session: Session[Cluster], foreseen: Collection[MachineRecord] | None = None) -> Result:
    """Empty where the cloud publishes no prices. `foreseen` are the machines that a plan would leave."""
    try:
        cost = session.cloud.cost(foreseen)
    except (Rejected, Unknown) as error:
        session.run.warn(f"the cost is not known: {error}")
        return {}
    if cost is None:
        return {}
    now = total(cost.now)
    facts = {"currency": cost.currency, "now": float(now), "items": _items(cost.now)}
    line = f"monthly cost before VAT: {now} {cost.currency}"
    if cost.after is not None:
        after = total(cost.after)
        facts |= {"after": float(after), "items": _items(cost.after)}
        line += f" now, {after} {cost.currency} after this plan ({after - now:+})"
    if unpriced := sorted({each.item for each in (*cost.now, *(cost.after or ())) if each.monthly is None}):
        line += f", without what has no list price: {', '.join(unpriced)}"
    return {"cost": facts, "notes": [line]}


def _items(charges: Sequence[Charge]) -> list[Result]:
    return [
        {"item": each.item, "count": count, "each": None if each.monthly is None else float(each.monthly)}
        for each, count in Counter(charges).items()
    ]
