import numpy as np
import pytest

from envmeter.demos import geography, sphere


def test_distances_are_great_circles():
    assert sphere.distance_m((0, 0), (0, 90)) == pytest.approx(np.pi / 2 * sphere.EARTH_RADIUS_M)
    assert sphere.distance_m((51.5, -0.13), (40.71, -74.0)) == pytest.approx(5_570_000, rel=0.003)


@pytest.mark.parametrize(("heading", "fov"), [(90, 90), (200, 30)])
def test_a_view_spans_its_field_around_its_heading(heading, fov):
    scene = np.zeros((*sphere.PANORAMA, 3), np.uint8)
    scene[..., 0] = np.linspace(0, 180, sphere.PANORAMA[1], endpoint=False)  # Half the longitude.
    seen = sphere.view(scene, heading, fov)
    assert seen.shape == (640, 640, 3)
    expected = [heading - fov / 2, heading, heading + fov / 2]
    assert 2.0 * seen[320, [0, 320, -1], 0] == pytest.approx(expected, abs=2.5)


def test_a_wrong_guess_scores_less_and_the_reveal_can_be_switched_off():
    game = geography.Geography(reveal=False)
    game.reset(seed=3)
    latitude, longitude = geography.location(3)
    last = game.step(geography.Guess(-latitude, longitude + 180))
    assert (last.done, last.image) == (True, None)
    assert last.reward < 1e-5


def test_the_script_notices_a_game_that_is_somewhere_else():
    class Displaced(geography.Geography):
        def reset(self, seed=None):
            return super().reset(seed + 1)

    geography.play(geography.Geography(), 5)
    with pytest.raises(AssertionError, match="m off"):
        geography.play(Displaced(), 5)
