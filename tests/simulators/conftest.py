import pytest
from simulators import offline


@pytest.fixture(autouse=True)
def nothing_to_download(monkeypatch):
    for name, value in offline.VARIABLES.items():
        monkeypatch.setenv(name, value)
