"""Reading a cluster's state from outside a module, without its lock."""

import os

from ansible.errors import AnsibleError

from ..module_utils.model.clock import Clock
from ..module_utils.model.definition import Named
from ..module_utils.model.errors import SlipwayError
from ..module_utils.model.record import Record
from ..module_utils.store.choice import store_for
from ..module_utils.store.format import check_not_moved
from ..module_utils.store.locking import holder_for


def read_record(cluster: str, passphrase: str | None) -> tuple[Record | None, str]:
    """The record, if there is one, and where it was looked for."""
    try:
        named = Named.parse({"name": cluster, "passphrase": passphrase})
        store = store_for(named.name, holder_for(os.getpid()), Clock(), passphrase=named.passphrase)
        if record := store.load():
            check_not_moved(record, store.location())
    except SlipwayError as error:
        raise AnsibleError(f"{cluster}: {error}") from None
    return record, store.location()
