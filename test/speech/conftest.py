import pytest

from vg3d_core.speech.recognizer import Recognizer


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer()
