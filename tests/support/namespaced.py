"""A cluster whose state is in a Kubernetes namespace."""

import json

from tests.support.cluster import Cluster


class NamespacedCluster(Cluster):
    def __init__(self, namespace, *arguments):
        super().__init__(*arguments)
        self.namespace = namespace
        self.env |= namespace.env
        self.endpoints.add(namespace.api.address)
        self.state_folder = self.folder / f"{self.name}.client"
        self.state_folder.mkdir()

    @property
    def state(self):
        try:
            return json.loads(self.namespace.secrets()[f"{self.name}-slipway"]["state.json"])
        except KeyError:
            raise FileNotFoundError(self.name) from None

    def kubectl(self, *arguments, **options):
        (self.state_folder / "kubeconfig").write_text(self.namespace.secrets()[f"{self.name}-kubeconfig"]["value"])
        return super().kubectl(*arguments, **options)
