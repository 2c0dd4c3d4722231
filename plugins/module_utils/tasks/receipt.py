"""The module that tells the event source how a run ended. The store is the one place that both can reach."""

from pydantic import ValidationError

from ..model.definition import Named
from ..model.options.base import Section, Trimmed, option
from ..model.protocols import RECEIPTS, Store
from ..model.record import Receipt, Receipts
from .session import Session
from .task import Result, Task

# More than one, because another loop's run may end before this loop has looked.
_KEPT = 10


class ReceiptOptions(Section):
    run: Trimmed = option(..., "The run's ID, from the event.", min_length=1)
    failure: Trimmed = option("", "Why the run failed, as one word. Empty if it did not.")


def read_receipts(store: Store) -> list[Receipt]:
    try:
        return Receipts.model_validate_json(store.read_file(RECEIPTS) or "{}").latest
    except ValidationError:
        return []


def _receipt(session: Session[Named], options: ReceiptOptions) -> Result:
    run = session.run
    if not run.read_only:
        latest = [*read_receipts(run.store), Receipt(run=options.run, failure=options.failure or None)]
        run.store.write_file(RECEIPTS, Receipts(latest=latest[-_KEPT:]).model_dump_json())
    return {}


RECEIPT = Task(_receipt, Named, ReceiptOptions)
