import subprocess

from tests.support.cluster import BIN, ROOT


class TestMolecule:
    def test_scenario_converges_is_idempotent_verifies_and_destroys(self, cluster):
        done = subprocess.run(
            [
                BIN / "molecule",
                "--base-config=molecule/config.yml",
                "test",
                "-s",
                f"{cluster.cloud}-{cluster.distribution}",
            ],
            cwd=ROOT / "extensions",
            env=cluster.env | {"MOLECULE_EPHEMERAL_DIRECTORY": str(cluster.folder / "molecule"), "PYTHONPATH": ""},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )

        assert done.returncode == 0, done.stdout + done.stderr
        assert "All assertions passed" in done.stdout + done.stderr
        assert any(request["method"] == "DELETE" for request in cluster.sandbox.requests())
        assert cluster.sandbox.resources() == []
