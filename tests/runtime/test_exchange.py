import sys

import pytest

from spatialspark.runtime.exchange import Exchange


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files in memory")
def test_on_one_machine_a_table_takes_no_disk(tmp_path):
    shared = Exchange.create(tmp_path, one_machine=True)
    shared.reserve("table", (2, 3, 64))
    assert "memfd:" in str((shared.store / "table").resolve())
    shared.release()
