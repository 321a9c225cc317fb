import os

from senticgraph.cache import get_or_build_entry
from senticgraph.store.snapshots import Lease


def test_new_version_evicts_only_expired_unleased_entries(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTICGRAPH_CACHE", str(tmp_path))

    def build_entry(name):
        return get_or_build_entry(name, lambda directory: (directory / "data").write_text(name))

    old_entries = [
        build_entry(name) for name in ("model-unused", "model-used", "model-open", "other-1", "secret")
    ]
    build_entry("model-recent")
    (tmp_path / "model-of-the-user").mkdir()
    for directory in (*old_entries, tmp_path / "model-of-the-user"):
        os.utime(directory, (0, 0))
    build_entry("model-used")
    lease = Lease(tmp_path / "model-open")

    build_entry("model-new")
    assert {directory.name for directory in tmp_path.iterdir() if directory.is_dir()} == {
        *("model-new", "model-recent", "model-used", lease.path.name),
        *("model-of-the-user", "other-1", "secret"),
    }
