import csv
import io
import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Write text, bytes, rows of CSV or (for a .json name) anything, and give the path."""

    def write(content, name="votes.csv"):
        if name.endswith(".json") and not isinstance(content, str | bytes):
            content = json.dumps(content)
        elif isinstance(content, list):
            text = io.StringIO()
            csv.writer(text, delimiter="\t" if name.endswith(".tsv") else ",").writerows(content)
            content = text.getvalue()
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
