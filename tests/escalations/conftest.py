import pytest

from tests.escalations.desk import Staff


@pytest.fixture
def agent(shop):
    return Staff("agent", "sam")


@pytest.fixture
def colleague(shop):
    return Staff("agent", "kim")


@pytest.fixture
def supervisor(shop):
    return Staff("supervisor", "sue")
