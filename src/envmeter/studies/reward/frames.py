"""Renders a few frames of one episode, in a worker of its own, since drawing may crash."""

import base64
import io
from contextlib import suppress
from dataclasses import dataclass

from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.search.probe import SearchProbe
from envmeter.engine.search.results import Rollout
from envmeter.model import Case
from envmeter.play.search.policy import Policy, PolicyFile
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.reward.results import Frame

FRAMES, LONGEST_SIDE = 6, 200


@dataclass(frozen=True)
class Picture:
    step: int
    width: int
    height: int
    rgb: str
    """In Base64."""


def render(
    context: Context, case: Case, discovery: Discovery, policy: PolicyFile, episode: Rollout
) -> list[Frame]:
    """Return frames from the reset to the last step, or none if the environment cannot draw."""
    identity = discovery.identity
    if identity.render_mode != "rgb_array" or identity.vector or discovery.second_process:
        return []
    steps = sorted({episode.length * at // (FRAMES - 1) for at in range(FRAMES)})
    with suppress(WorkerFailed), context.host.worker(discovery.rendering(case)) as worker:
        worker.call(SearchProbe.build, 0, episode.length, None)
        drawn = worker.call(draw, policy, episode.seed, steps)
        return [Frame(picture.step, _as_png(picture)) for picture in drawn]
    return []


def draw(probe: SearchProbe, policy: PolicyFile, seed: int, steps: list[int]) -> list[Picture]:
    import numpy as np

    probe.use(policy.layout)
    drawn = []
    for timestep in probe.timesteps(Policy(policy.layout, policy.weights), seed):
        if timestep.step in steps:
            image = np.asarray(probe.loop.env.render())[:, :, [0, 1, 2]]
            is_from_0_to_1 = image.dtype.kind == "f" and image.max() <= 1
            image = (image * 255 if is_from_0_to_1 else image).astype(np.uint8)
            stride = max(max(image.shape) // (2 * LONGEST_SIDE), 1)
            image = image[::stride, ::stride]
            rgb = base64.b64encode(image.tobytes()).decode()
            drawn.append(Picture(timestep.step, image.shape[1], len(image), rgb))
    return drawn


def _as_png(picture: Picture) -> str:
    from PIL import Image

    image = Image.frombytes("RGB", (picture.width, picture.height), base64.b64decode(picture.rgb))
    file = io.BytesIO()
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image.quantize().save(file, "PNG", optimize=True)
    return base64.b64encode(file.getvalue()).decode()
