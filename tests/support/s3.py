"""A real S3 server, SeaweedFS, on loopback and behind TLS."""

import json
import socket
import ssl
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

import urllib3
from minio import Minio
from minio.error import MinioException

from sandbox import binaries
from sandbox.machines import pki
from sandbox.machines.machine import Disk
from tests.support.cluster import eventually

HOST = "127.0.0.1"
KEYS = {"access_key": "backup-writer", "secret_key": "a-secret-of-the-bucket"}
PORTS = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


class S3:
    def __init__(self, port, authority):
        self.endpoint, self.authority = f"{HOST}:{port}", authority
        pool = urllib3.PoolManager(ssl_context=ssl.create_default_context(cadata=authority), retries=False, timeout=20)
        self.client = Minio(endpoint=self.endpoint, **KEYS, region="us-east-1", http_client=pool)
        self._numbers = count()

    def new_bucket(self):
        """As the value of `slipway_backup.s3`."""
        name = f"backups-{next(self._numbers)}"
        self.client.make_bucket(bucket_name=name)
        return {"endpoint": self.endpoint, "bucket": name, **KEYS, "ca_certificate": self.authority}

    def answers(self):
        with suppress(MinioException, urllib3.exceptions.HTTPError):
            return self.client.list_buckets() is not None


def free_ports(number):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(number)]


@contextmanager
def running_s3(folder):
    program, disk, ports = binaries.s3_server(), Disk(folder), dict(zip(PORTS, free_ports(len(PORTS)), strict=True))
    authority = pki.new_authority("s3").save(disk, "/ca")
    serving = authority.issue("s3", hosts=[HOST]).save(disk, "/serving")
    credentials = [{"accessKey": KEYS["access_key"], "secretKey": KEYS["secret_key"]}]
    identity = {"name": "slipway", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
    flags = {
        **ports,
        "ip": HOST,
        "ip.bind": HOST,
        "dir": folder,
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 200,
        "volume.minFreeSpace": 0,
        "filer.localSocket": "filer.sock",
        "s3": "true",
        "s3.port.iceberg": 0,
        "s3.localSocket": "s3.sock",
        "s3.config": disk.write("/s3.json", json.dumps({"identities": [identity]})),
        "s3.cert.file": serving.certificate,
        "s3.key.file": serving.key,
    }
    command = [program, "server", *(f"-{name}={value}" for name, value in flags.items())]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env={"HOME": folder, "TMPDIR": folder}, stdout=log, stderr=log) as server,
    ):
        try:
            s3 = S3(ports["s3.port"], authority.certificate.read_text())
            eventually(s3.answers, "the S3 server")
            yield s3
        finally:
            server.kill()
            # No flag moves these.
            for name, port in ports.items():
                Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)
