"""The credential's passphrase and the templates' answers reach the modules."""

from pathlib import Path

from tests.awx.jobs import Jobs
from tests.loop.rulebook import save
from tests.support.stores import NamespaceSite, new_record

PASSPHRASE = "correct horse battery staple"


def test_jobs_open_the_state_with_their_credentials_passphrase(hetzner, namespace, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("SLIPWAY_PASSPHRASE", PASSPHRASE)
        (site := NamespaceSite(namespace)).fill(new_record())
    hetzner.sandbox.env["STATE_URL"] = site.open().location()
    state = {"state_namespace": namespace.name, "kubeconfig": Path(namespace.kubeconfig).read_text()}
    credentials = {"Slipway state": state, "Slipway Hetzner": {"token": hetzner.env["HCLOUD_TOKEN"]}}
    with Jobs(tmp_path, hetzner.env, credentials) as jobs:
        save(jobs.inventory, hetzner.define(backup={"directory": str(tmp_path / "none")}))

        state["passphrase"] = "another long passphrase"
        assert "WrongPassphrase" in jobs.run("Slipway backup", ends="failed").output
        state["passphrase"] = PASSPHRASE
        output = jobs.run("Slipway restore", ends="failed", verbosity=4, slipway_confirm="demo").output

    assert "BackupMissing" in output and PASSPHRASE not in output
    assert hetzner.sandbox.requests() == []
