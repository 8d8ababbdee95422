"""Our side of a shared store, against a local S3 server."""

import tempfile
import time
import uuid

import numpy as np
import pytest

from spatialspark import UserError
from spatialspark.manifest import Format
from spatialspark.runtime import exchange, locking, publishing, storage
from spatialspark.runtime.exchange import Exchange

NOTE = Format("note", 1)


@pytest.fixture
def folder(s3):
    return storage.locate(f"{s3}/{uuid.uuid4().hex}")


def test_a_table_passes_between_machines_through_the_store(folder, tmp_path, monkeypatch):
    def move_to(machine):
        (tmp_path / machine).mkdir(exist_ok=True)
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / machine))
        exchange._mapped.clear()

    shared, shards = Exchange.create(folder, one_machine=False), [slice(0, 2), slice(2, 5)]
    expected = np.arange(3 * 5 * 64, dtype=np.uint16).reshape(3, 5, 64)
    for machine, shard in zip("ab", shards, strict=True):
        move_to(machine)
        shared.put(f"from-{machine}", np.arange(3), np.empty(0, np.float32), np.eye(2))
        with shared.writing("first", expected.shape, shard) as table:
            table[:, shard] = expected[:, shard]
    for machine in "abc":
        move_to(machine)
        np.testing.assert_array_equal(shared.joined("first", expected.shape, shards), expected)
        assert [array.tolist() for array in shared.get("from-a")] == [
            [0, 1, 2],
            [],
            [[1, 0], [0, 1]],
        ]

    shared.drop("first")
    with shared.writing("second", expected.shape, shards[0]):
        assert not list((tmp_path / "c").glob("*/first*"))
    shared.release()
    assert not list((tmp_path / "c").iterdir())


def test_publishing_replaces_a_folder_and_survives_a_kill(folder, monkeypatch):
    def publish(name):
        with publishing.publishing(folder / "out", "note") as draft:
            (draft / name).write_text(name)
            NOTE.write(draft)

    def killed(*_):
        raise KeyboardInterrupt

    publish("old")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(publishing, "copy_output", killed)
        publish("new")
    publishing.recover(folder / "out")
    assert NOTE.read(folder / "out")["files"] == {"new": 3}
    assert [path.name for path in folder.iterdir()] == ["out"]
    assert (storage.download(folder / "out") / "new").read_text() == "new"


def test_a_lease_excludes_while_it_is_renewed_and_then_lapses(folder, monkeypatch):
    monkeypatch.setattr(locking, "LEASE_SECONDS", 2.0)
    lock = folder / "lock"
    with locking.exclusive(lock, folder):
        time.sleep(2.5)
        with pytest.raises(UserError, match="Another run"), locking.exclusive(lock, folder):
            pass
    lock.write_text(str(time.time() - 1))  # as a dead run leaves it
    with locking.exclusive(lock, folder):
        assert float(lock.read_text()) > time.time()
    assert not lock.exists()


def test_inputs_are_found_and_digested_by_content(folder):
    for name in ("a/1.txt", "a/2.txt", "a/_SUCCESS", "b.md"):
        (folder / name).write_text("same")
    first, second = storage.find_files([f"{folder}/a", f"{folder}/*/*.txt"])
    assert storage.digest_files([first]) == storage.digest_files([second])
    second.write_text("else")
    assert storage.digest_files([first]) != storage.digest_files([second])
