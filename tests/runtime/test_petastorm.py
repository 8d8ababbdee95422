import sys

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from spatialspark.runtime import petastorm


@settings(max_examples=15)
@given(st.lists(st.integers(1, 40), min_size=3, max_size=6), st.integers(1, 3))
def test_shards_hold_each_row_once(tmp_path_factory, sizes, shards):
    folder = tmp_path_factory.mktemp("a #1 b")
    files = [folder / f"{number}?.parquet" for number in range(len(sizes))]
    for file, rows in zip(files, np.split(np.arange(sum(sizes)), np.cumsum(sizes)), strict=False):
        petastorm.write_shards({"row": rows}, file, shards)
    read = [petastorm.read_shard(files, shard, shards)["row"] for shard in range(shards)]
    assert sorted(np.concatenate(read)) == list(range(sum(sizes)))


def test_reading_leaves_no_stand_in_and_prints_nothing(tmp_path, capsys):
    petastorm.write_shards({"row": np.arange(5)}, tmp_path / "rows.parquet", 2)
    assert petastorm.read_shard([tmp_path / "rows.parquet"], 1, 2)["row"].tolist() == [1, 3]
    assert not {"pyarrow.filesystem", "pyarrow.hdfs"} & sys.modules.keys()
    assert capsys.readouterr().out == ""
