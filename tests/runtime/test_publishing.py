"""Replacing outputs, on a disk and in a local S3 server, with a kill at every step."""

import itertools
import stat
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spatialspark import UserError
from spatialspark.manifest import MANIFEST
from spatialspark.runtime import publishing, storage
from tests.kills import killed_at
from tests.stages.steps import NOTE

OLD, NEW = {"both", "deep/old"}, {"both", "deep/new"}


def publish(out, names):
    with publishing.claim(out, "note") as output, output.replacing() as folder:
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(str(sorted(names)))
        NOTE.write(folder)


def recover(out):
    out.with_name(".out.lock").unlink(missing_ok=True)  # as when a dead run's lease has run out
    with publishing.claim(out, "note"):
        pass


def holds(out):
    try:
        return set(NOTE.read(out)["files"])
    except UserError:
        return None


@pytest.mark.parametrize("in_store", [False, True], ids=["disk", "s3"])
def test_after_any_kill_the_output_is_the_old_or_the_new(tmp_path, s3, monkeypatch, in_store):
    root = storage.locate(f"{s3}/{uuid.uuid4().hex}") if in_store else tmp_path
    results = []
    for step in itertools.count(1):
        out = root / str(step) / "out"
        publish(out, OLD)
        with killed_at(step, root) as change, monkeypatch.context() as patch:
            publish_killed(out, patch, change, in_store)
        assert holds(out) in (OLD, NEW, None)
        recover(out)
        results.append(holds(out))
        assert set(storage.contents(out)) == {MANIFEST, *results[-1]}
        assert {n for n in storage.contents(out.parent) if not n.startswith("out/")} <= {
            ".out.lock"
        }
        if not change.happened:
            break
    assert results[0] == OLD
    assert results[-2] == NEW


def publish_killed(out, patch, change, in_store):
    """A store's changes are not the system's, so they are counted where they are asked for."""

    def counting(method):
        def counted(*arguments, **options):
            change()
            return method(*arguments, **options)

        return counted

    if in_store:
        for name in ("touch", "rm", "cp_file"):
            patch.setattr(out.fs, name, counting(getattr(out.fs, name)))
    publish(out, NEW)


@pytest.mark.parametrize("place", ["out", ".out.work-0123456789ab", ".out.checkpoints/mine"])
def test_no_kill_costs_the_user_a_file(tmp_path, place):
    for step in itertools.count(1):
        out = tmp_path / str(step) / "out"
        publish(out, OLD)
        with killed_at(step, tmp_path) as change:
            publish(out, NEW)
        notes = out.parent / place / "notes.txt"
        notes.parent.mkdir(parents=True, exist_ok=True)
        notes.write_text("the only copy")
        if place == "out":
            with pytest.raises(UserError, match=r"notes\.txt"):
                publish(out, NEW)
        else:
            with publishing.claim(out, "note") as output:
                output.clear_checkpoints()
        assert notes.read_text() == "the only copy"
        if not change.happened:
            break


def test_a_link_that_the_user_put_in_an_output_is_theirs(tmp_path):
    publish(tmp_path / "out", OLD)
    (tmp_path / "out" / "link").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(UserError, match="holds link"):
        publish(tmp_path / "out", NEW)


def test_a_replacement_keeps_its_permissions_and_is_private_meanwhile(tmp_path):
    def mode(path):
        return stat.S_IMODE(path.stat().st_mode)

    out, page = tmp_path / "out", tmp_path / "page.html"
    publish(out, OLD)
    modes = {"": 0o2750, "deep": 0o700, "both": 0o604, MANIFEST: 0o640}
    for name, own in modes.items():
        (out / name).chmod(own)
    publish(out, NEW)
    assert {name: mode(out / name) for name in modes} == modes
    assert mode(out / "deep" / "new") == 0o640
    with publishing.temporary(out) as work:
        assert mode(work) == 0o2750

    page.touch(0o600)
    with publishing.replacing_file(page, "<") as stream:
        stream.write("<p>")
    assert (page.read_text(), mode(page)) == ("<p>", 0o600)


@given(st.sampled_from([MANIFEST, *sorted(NEW)]), st.integers(0, 10**4), st.integers(0, 7))
def test_a_flipped_bit_is_noticed_or_harmless(tmp_path_factory, name, place, bit):
    out = tmp_path_factory.mktemp("flipped") / "out"
    publish(out, NEW)
    expected, data = NOTE.read(out), bytearray((out / name).read_bytes())
    data[place % len(data)] ^= 1 << bit
    (out / name).write_bytes(data)
    try:
        outcome = NOTE.read(out)["files"]
    except UserError as error:
        outcome = str(error)
    assert str(out) in outcome or (name == MANIFEST and outcome == expected["files"])
    assert name == MANIFEST or name in outcome
