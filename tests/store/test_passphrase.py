"""Encrypted state, in both stores."""

import subprocess

import pytest
import yaml

from tests.support.cluster import BIN, ROOT
from tests.support.stores import new_record, refused

FIRST, SECOND = "correct horse battery staple", "a pässphrase that came later"


@pytest.fixture
def use(monkeypatch):
    def set_passphrases(current, old=""):
        monkeypatch.setenv("SLIPWAY_PASSPHRASE", current)
        monkeypatch.setenv("SLIPWAY_OLD_PASSPHRASE", old)

    return set_passphrases


def is_readable(site):
    return [word for word in ("s3cret", "PRIVATE KEY", "the kubeconfig") if word in str(site.contents())]


def test_a_passphrase_is_set_changed_and_taken_off(site, use):
    record = site.fill(new_record())
    assert len(is_readable(site)) == 3

    for passphrases in ((FIRST,), (SECOND, FIRST)):
        use(*passphrases)
        assert site.open().load() == record
        site.locked().release()
        assert is_readable(site) == []
    use(SECOND.replace("ä", "a\u0308") + "\n")
    assert (site.open().load(), site.open().read_file("kubeconfig")) == (record, "the kubeconfig")

    use("", SECOND)
    site.locked().release()
    use("")
    assert site.open().load() == record and len(is_readable(site)) == 3


@pytest.mark.parametrize(("passphrase", "reason"), [(SECOND, "WrongPassphrase"), ("", "PassphraseMissing")])
def test_a_wrong_passphrase_stops_the_run_and_changes_nothing(site, use, passphrase, reason):
    use(FIRST)
    site.fill(new_record())
    before = site.contents()
    use(passphrase)

    store = site.locked()
    with refused(reason):
        store.load()
    store.release()

    assert site.contents() == before


def test_an_encrypted_state_is_deleted_whole(site, use):
    use(FIRST)
    site.fill(new_record())
    store = site.locked()
    store.write_file("token.json", "s3cret")
    assert is_readable(site) == []
    store.delete()
    store.release()

    assert site.contents() == {}


def test_a_passphrase_from_vault_opens_the_state_and_its_kubeconfig(new_site, use, tmp_path, hetzner):
    site = new_site("directory")
    use(FIRST)
    site.fill(new_record(name="prod").model_copy(update={"founded_at": 1.0, "endpoint": ("localhost", 6443)}))
    env = hetzner.env | site.env | {"ANSIBLE_VAULT_PASSWORD_FILE": str(tmp_path / "vault")}
    (tmp_path / "vault").write_text("the vault's password")
    (tmp_path / "clusters.yml").write_text(yaml.safe_dump({"clusters": {"hosts": {"prod": None}}}))
    (tmp_path / "host_vars").mkdir()

    def as_documented(command, stdin=""):
        assert command in (ROOT / "docs/state.md").read_text()
        done = subprocess.run(
            f"{BIN}/{command} -vvvv".split(), env=env, cwd=tmp_path, input=stdin, capture_output=True, text=True
        )
        assert done.returncode == 0 and FIRST not in done.stdout + done.stderr, done.stdout + done.stderr
        return done.stdout

    encrypted = as_documented("ansible-vault encrypt_string --stdin-name slipway_passphrase", f"{FIRST}\n")
    (tmp_path / "host_vars/prod.yml").write_text(encrypted[encrypted.index("slipway_passphrase:") :])
    as_documented("ansible prod -i clusters.yml -m slipway.cluster.kubeconfig -a dest=prod.kubeconfig")

    assert "client-key-data" in (tmp_path / "prod.kubeconfig").read_text()
    assert "client-key-data" not in str(site.contents())
