import pytest

from tests.provider_records import Read, as_json


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as they are, and anything else as JSON."""

    def read(content, **options):
        content = content if isinstance(content, str | bytes) else as_json(content)
        path = tmp_path / "saved"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Read(path, **options)

    return read
