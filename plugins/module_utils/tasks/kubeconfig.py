"""The module that keeps an administrator's kubeconfig current."""

from collections.abc import Callable
from pathlib import Path

from ..model import pki
from ..model.changes import Change
from ..model.clock import timestamp
from ..model.definition import Named
from ..model.errors import Refusal
from ..model.options.base import Section, option
from ..store.files import write_private
from ..workload.kubeconfig import expiry_of, new_kubeconfig
from .session import Session
from .task import Result, Task

_FILE = "kubeconfig"


class KubeconfigOptions(Section):
    dest: str | None = option(None, "A file to keep a copy in. Another cluster's kubeconfig is never overwritten.")
    talos_dest: str | None = option(None, "The same for a Talos cluster's talosconfig.")


def _kubeconfig(session: Session[Named], options: KubeconfigOptions) -> Result:
    run, record = session.run, session.run.record
    path = run.store.location(_FILE)
    if not session.has_state and not run.read_only:
        raise Refusal(
            "StateMissing", f"there is no state in {run.store.location()}; check the name and SLIPWAY_STATE_DIR"
        )
    if record.founded_at is None:
        # Whoever has a kubeconfig may store data, so there is none while the cluster can still start over.
        if run.read_only:
            run.report(Change("create", "file", path))
        return {"path": None}
    now, content = run.clock.now(), run.store.read_file(_FILE)
    expiry = expiry_of(content, run.endpoint, run.keys)
    if content is None or expiry is None or expiry - now < pki.YEAR / 2:
        run.report(Change("create", "file", path) if content is None else Change("change", "file", path, "reissued"))
        content, expiry = new_kubeconfig(record.name, run.endpoint, run.keys, now), now + pki.YEAR
        if not run.read_only:
            run.store.write_file(_FILE, content)
    if options.dest:
        path = _copy(session, content, options.dest, lambda text: expiry_of(text, run.endpoint, run.keys))
    if options.talos_dest:
        _copy_talosconfig(session, options.talos_dest)
    return {"path": path, "expires": timestamp(expiry)}


def _copy_talosconfig(session: Session[Named], dest: str) -> None:
    from ..distributions.talos import talosconfig

    if (content := session.run.store.read_file("talosconfig")) is None:
        raise Refusal("StateMissing", "talos_dest: there is no talosconfig; apply writes one for a Talos cluster")
    _copy(session, content, dest, lambda text: talosconfig.expiry_of(text, session.run))


def _copy(session: Session[Named], content: str, dest: str, is_ours: Callable[[str], object]) -> str:
    run, path = session.run, session.call.base_folder / Path(dest).expanduser()
    try:
        current = path.read_text(errors="replace") if path.exists() else ""
        if current == content:
            return str(path)
        if current and not is_ours(current):
            raise Refusal(
                "ForeignFile", f"dest: {path} holds something other than this cluster's kubeconfig; choose another"
            )
        if not run.read_only:
            write_private(path, content)
    except OSError as error:
        raise Refusal("FileUnwritable", f"dest: cannot write {path}: {error.strerror}") from None
    run.report(Change("change" if current else "create", "file", str(path)))
    return str(path)


KUBECONFIG = Task(_kubeconfig, Named, KubeconfigOptions)
