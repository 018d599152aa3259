"""The geography game as an OpenEnv environment, and as a server on loopback.

python -m envmeter.demos.geography_server --port 8000 --sessions 4
"""

import argparse
import base64
import io
from functools import partial
from typing import Any, Literal

from PIL import Image
from pydantic import Field

from envmeter.demos import geography, serving
from envmeter.demos.serving import env_server


class Move(env_server.Action):
    kind: Literal["look", "pin", "guess"]
    heading: float = Field(default=0.0, ge=0, le=360)
    fov: float = Field(default=90.0, ge=10, le=120)
    latitude: float = Field(default=0.0, ge=-90, le=90)
    longitude: float = Field(default=0.0, ge=-180, le=180)


class Sight(env_server.Observation):
    jpeg: str | None = Field(default=None, description="The view or the map, in Base64.")
    can_pin: bool = True
    distance_m: float | None = None


class ServedGeography(env_server.Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, pin: bool = True, reveal: bool = True) -> None:
        super().__init__()
        self._game = geography.Geography(pin, reveal)
        self._state = env_server.State()

    def reset(self, seed: int | None = None, episode_id: str | None = None, **_: Any) -> Sight:
        self._state = env_server.State(episode_id=episode_id)
        return _to_sight(self._game.reset(seed))

    def step(self, action: Move, timeout_s: float | None = None, **_: Any) -> Sight:
        self._state.step_count += 1
        if action.kind == "look":
            return _to_sight(self._game.step(geography.Look(action.heading, action.fov)))
        kind = geography.Pin if action.kind == "pin" else geography.Guess
        return _to_sight(self._game.step(kind(action.latitude, action.longitude)))

    @property
    def state(self) -> Any:
        return self._state


def _to_sight(seen: geography.Observation) -> Sight:
    """Convert the game's observation to the server's, with the image as a Base64 JPEG."""
    jpeg = None
    if seen.image is not None:
        Image.fromarray(seen.image).save(file := io.BytesIO(), "JPEG")
        jpeg = base64.b64encode(file.getvalue()).decode()
    outcome = {"distance_m": seen.distance_m, "reward": seen.reward, "done": seen.done}
    return Sight(jpeg=jpeg, can_pin=seen.can_pin, **outcome)


def main() -> None:
    parser = serving.parser("the geography game", sessions=8)
    parser.add_argument("--pin", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--reveal", action=argparse.BooleanOptionalAction, default=True)
    given = parser.parse_args()
    serving.serve(partial(ServedGeography, given.pin, given.reveal), Move, Sight, given)


if __name__ == "__main__":
    main()
