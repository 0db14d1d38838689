"""fsspec's own tests for a file system."""

import posixpath

import fsspec
import pytest
from fsspec.tests import abstract
from support import KEY


class TestContract(
    abstract.AbstractFixtures,
    abstract.AbstractCopyTests,
    abstract.AbstractGetTests,
    abstract.AbstractPutTests,
    abstract.AbstractOpenTests,
    abstract.AbstractPipeTests,
):
    @pytest.fixture
    def chained(self, folder):
        options = {"sivcrypt": {"key_file": KEY}, "file": {"auto_mkdir": True}}
        if not folder.startswith("file"):
            del options["file"]
        return fsspec.url_to_fs(f"sivcrypt::{folder}", **options)

    @pytest.fixture
    def fs(self, chained):
        return chained[0]

    @pytest.fixture
    def fs_path(self, chained):
        return chained[1]

    @pytest.fixture
    def fs_join(self):
        return posixpath.join

    @pytest.fixture
    def supports_empty_directories(self, folder):
        return not folder.startswith("s3")
