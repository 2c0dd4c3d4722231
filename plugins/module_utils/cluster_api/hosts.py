"""What a translated cluster's inventory host gets, beside its definition."""

import hashlib
import json

from ..workload.api import Json
from .objects import GROUP, Objects, is_deleted, key_of, marks_of
from .standing import may_be_destroyed
from .translation import Translation

_DELETE_FIRST = f"{GROUP}/delete-machine"
_REMEDIATE = f"{GROUP}/remediate-machine"


def wishes(translation: Translation, objects: Objects) -> Json:
    """What the user has asked for by deleting or marking live objects."""
    marks = {key_of(each)[2]: each for each in objects.members(translation.cluster, "Machine")}
    variables = {
        "slipway_replace": [
            name for name, each in marks.items() if is_deleted(each) or _REMEDIATE in marks_of(each, "annotations")
        ],
        "slipway_remove_first": [
            name for name, each in marks.items() if _DELETE_FIRST in marks_of(each, "annotations")
        ],
        "slipway_confirm": may_be_destroyed(translation) and [translation.name],
    }
    return {name: value for name, value in variables.items() if value}


def revision_of(translation: Translation, objects: Objects) -> str:
    """Changes with what is wanted, and not with a status. It tells nothing of a Secret's content."""
    wanted = [translation.cluster["metadata"].get("uid"), translation.variables, translation.faults]
    text = json.dumps([*wanted, wishes(translation, objects)], sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
