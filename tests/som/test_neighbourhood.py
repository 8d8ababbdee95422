import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from spatialspark.som.grid import Grid
from spatialspark.som.neighbourhood import Neighbourhood
from tests.som import twins


def random_counts(grid, seed=0, density=0.2):
    random = np.random.default_rng(seed)
    held = random.random((3, grid.size)) < density
    return np.float32(random.integers(1, 9, (3, grid.size)) * held)


def assert_spreads_as_the_twin(neighbourhood, density=0.5):
    grid, counts = neighbourhood.grid, random_counts(neighbourhood.grid, density=density)
    out = np.zeros((2, grid.height + 3, grid.width + 5), np.float32)
    neighbourhood.spread(sparse.csr_array(counts), 1, out)
    expected = (counts @ twins.influence(neighbourhood))[1:].reshape(2, grid.height, grid.width)
    np.testing.assert_allclose(out, np.pad(expected, [(0, 0), (0, 3), (0, 5)]), 1e-5, 1e-6)


@given(twins.grids(), st.floats(0.3, 9), st.sampled_from(["gaussian", "bump"]))
def test_stamping_matches_the_twin(grid, radius, shape):
    assert_spreads_as_the_twin(Neighbourhood(grid, radius, shape))


@pytest.mark.parametrize(("lattice", "torus"), twins.KINDS)
def test_a_wide_neighbourhood_by_fourier_transform_matches_the_twin(lattice, torus):
    neighbourhood = Neighbourhood(Grid(37, 26, lattice, torus), 19.5, "bump")
    assert_spreads_as_the_twin(neighbourhood)
    assert "_spectra" in vars(neighbourhood)


def test_rare_words_are_stamped_even_under_a_wide_neighbourhood():
    neighbourhood = Neighbourhood(Grid(37, 26), 19.5, "bump")
    assert_spreads_as_the_twin(neighbourhood, density=0.01)
    assert "_spectra" not in vars(neighbourhood)


@given(twins.grids(), st.integers(1, 12), st.integers(0, 9))
def test_peaks_are_the_highest_cells_and_never_empty_ones(device, grid, most, seed):
    counts, smoothing = random_counts(grid, seed), Neighbourhood(grid, 0.5)
    totals = counts.sum(axis=0) + 1
    h = twins.influence(smoothing)
    peaks = device.peak_cells(sparse.csr_array(counts), totals, smoothing, most).toarray()
    for marked, values in zip(peaks, counts @ h / (totals @ h), strict=True):
        assert marked.sum() == min(most, (values > 0).sum())
        assert values[marked].min(initial=np.inf) >= values[~marked].max(initial=0) * (1 - 1e-5)


def test_tied_peaks_go_to_the_lowest_cells(device):
    counts = sparse.csr_array(np.float32([[0, 1, 1, 2, 1, 1]]))
    peaks = device.peak_cells(counts, np.ones(6), Neighbourhood(Grid(3, 2), 0), 3)
    assert peaks.indices.tolist() == [1, 2, 3]
