import pytest

from tests.widgets.workbench_driver import Driver


@pytest.fixture(autouse=True)
def drafts_folder(tmp_path_factory, monkeypatch):
    """Keep each test's drafts apart, and out of the user's own folder."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setattr("platformdirs.user_state_path", lambda name: folder)
    return folder


@pytest.fixture
def drive():
    """Open workbenches to drive, and close them after the test."""
    drivers = []

    def driven(*arguments, **options):
        drivers.append(Driver(*arguments, **options))
        return drivers[-1]

    yield driven
    for driver in drivers:
        driver.bench.close()
