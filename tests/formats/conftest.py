import pytest


@pytest.fixture(scope="session")
def write(tmp_path_factory):
    """Writes text or bytes to a new file."""

    def write(content, name="gaze.csv"):
        path = tmp_path_factory.mktemp("file") / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
