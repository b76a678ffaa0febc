import pytest

from chequefields.register import Register


@pytest.fixture
def register():
    with Register(":memory:") as register:
        yield register
