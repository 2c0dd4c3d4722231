"""A client that keeps writing through the endpoint, to show that no acknowledged write is ever lost."""

import base64
import threading
import time
from itertools import count, pairwise

import requests
import yaml

PATH = "/api/v1/namespaces/default/configmaps"


class Writer:
    def __init__(self, cluster):
        config = yaml.safe_load((cluster.state_folder / "kubeconfig").read_text())
        server, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self._cluster = cluster
        self._url = server["server"] + PATH
        self._files = {}
        for key, value in (server | user).items():
            if key.endswith("-data"):
                self._files[key] = cluster.folder / key
                self._files[key].write_bytes(base64.b64decode(value))
        self._acknowledged = {}
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._write, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, failure, *_):
        self._stopped.set()
        self._thread.join()
        self.count = len(self._acknowledged)
        moments = [*self._acknowledged.values(), time.monotonic()]
        self.longest_gap = max((later - earlier for earlier, later in pairwise(moments)), default=0)
        if failure is None:
            stored = set(self._cluster.kubectl("get", "configmaps", "-o", "name").replace("configmap/", "").split())
            assert self._acknowledged, "no write got through"
            assert self._acknowledged.keys() - stored == set(), "acknowledged writes were lost"

    def _write(self):
        prefix = time.time_ns()
        with requests.Session() as session:
            session.trust_env = False
            session.verify = str(self._files["certificate-authority-data"])
            session.cert = (str(self._files["client-certificate-data"]), str(self._files["client-key-data"]))
            for number in count():
                name = f"write-{prefix}-{number}"
                try:
                    if session.post(self._url, json={"metadata": {"name": name}}, timeout=2).status_code == 201:
                        self._acknowledged[name] = time.monotonic()
                    else:
                        session.close()
                except requests.RequestException:
                    session.close()
                if self._stopped.wait(0.2):
                    return
