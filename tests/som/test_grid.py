import numpy as np
import pytest
from hypothesis import given

from spatialspark import UserError
from spatialspark.som.grid import Grid
from tests.som import twins


@given(twins.grids())
def test_distances_match_the_twin(grid):
    cells = np.arange(grid.size)
    np.testing.assert_allclose(grid.distance(cells[:, None], cells), twins.distances(grid))


@given(twins.grids())
def test_neighbours_are_the_cells_at_one_step(grid):
    for around, distances in zip(
        grid.neighbours(np.arange(grid.size)), twins.distances(grid), strict=True
    ):
        assert sorted(around[around >= 0]) == np.flatnonzero(distances == 1).tolist()


def test_odd_hexagonal_rows_are_shifted_right():
    even, odd = Grid(5, 6, torus=False).neighbours([12, 17])
    assert set(even) - {-1} == {6, 7, 11, 13, 16, 17}
    assert set(odd) - {-1} == {12, 13, 16, 18, 22, 23}


@given(twins.grids(40))
def test_a_cell_keeps_its_place_when_the_map_grows(grid):
    small = grid.halved()
    assert (grid.cells_on(grid) == np.arange(grid.size)).all()
    assert (
        small.distance(grid.cells_on(small)[small.cells_on(grid)], np.arange(small.size)).max() <= 1
    )


@pytest.mark.parametrize(("width", "height"), [(0, 2), (300, 300), (4, 5)])
def test_impossible_grids_are_refused(width, height):
    with pytest.raises(UserError):
        Grid(width, height)
