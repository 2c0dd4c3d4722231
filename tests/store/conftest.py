import pytest
from ansible_collections.slipway.cluster.plugins.module_utils.store import namespace as namespace_module

from tests.support.state_api import StateNamespace
from tests.support.stores import FolderSite, NamespaceSite


@pytest.fixture
def new_site(request, tmp_path_factory):
    def make(kind):
        if kind == "directory":
            return FolderSite(tmp_path_factory.mktemp("site") / "state")
        return NamespaceSite(StateNamespace(request.getfixturevalue("state_api")))

    return make


@pytest.fixture(params=["directory", "kubernetes"])
def site(request, new_site):
    return new_site(request.param)


@pytest.fixture
def intercept(monkeypatch):
    """Sends the Kubernetes store's requests through a function of (method, path, send)."""
    real = namespace_module.exchange

    def install(middle):
        def exchange(pool, method, server, path, *rest, **options):
            return middle(method, path, lambda: real(pool, method, server, path, *rest, **options))

        monkeypatch.setattr(namespace_module, "exchange", exchange if middle else real)

    return install
