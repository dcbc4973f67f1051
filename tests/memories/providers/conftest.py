import pytest


@pytest.fixture
def cached_model_outputs():
    """Nothing is cached here, since these tests are of the models themselves."""
