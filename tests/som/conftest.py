import sys

import pytest

from spatialspark import UserError
from spatialspark.som.devices import Cpu
from spatialspark.som.gpu import Gpu
from tests.som.emulation import emulated_cupy


@pytest.fixture(scope="module", params=["cpu", "gpu", "emulated-gpu"])
def device(request, tmp_path_factory):
    """Each back end, for the tests that all must pass."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "emulated-gpu":
            patch.setitem(sys.modules, "cupy", emulated_cupy(tmp_path_factory.mktemp("kernels")))
        if request.param == "gpu":
            try:
                Gpu().check()
            except UserError:
                pytest.skip("there is no GPU")
        yield Cpu() if request.param == "cpu" else Gpu()
