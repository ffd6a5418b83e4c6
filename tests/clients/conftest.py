import pytest

from tests.clients import install


@pytest.fixture(scope="session", autouse=True)
def installed():
    install.python_clients()
    install.node_clients()
