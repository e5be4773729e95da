import pytest

SCHEDULES = {
    "up": {"order": 0},
    "down": {"order": 1},
    "shuffled-races": {"order": 2, "races": True},
}


@pytest.fixture
def device():
    """The real GPU where there is one, else the emulator."""
    from tests.emulation.devices import real_or_emulated

    with real_or_emulated() as handle:
        yield handle


@pytest.fixture
def emulator():
    """Always the emulator, for its counters and its adjustable free memory."""
    from tests.emulation.devices import emulated

    with emulated() as handle:
        yield handle


@pytest.fixture(params=SCHEDULES)
def every_schedule(request):
    """The emulator in three thread orders, the last under the race finder."""
    from tests.emulation.devices import emulated

    with emulated(**SCHEDULES[request.param]) as handle:
        yield handle


def pytest_itemcollected(item):
    if "device" in item.fixturenames:
        item.add_marker("hardware")
