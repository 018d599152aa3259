"""A small policy: a polynomial of the standardised observation, its file, and its actor."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from envmeter.adapters.base import Adapter, Chooser, masks, tensors
from envmeter.errors import Unsupported, UsageError
from envmeter.model import decode, encode
from envmeter.model.codec import DecodeError
from envmeter.model.paths import read_bytes
from envmeter.play.actors import Actor, UsersActor
from envmeter.play.batches import Batcher, row_of
from envmeter.play.search import outputs
from envmeter.play.search.features import Features, Input
from envmeter.play.search.outputs import Decoder, Output

if TYPE_CHECKING:
    from envmeter.play.loop import EpisodeLoop

FORMAT, LARGEST_MB = 1, 100
FARTHEST = 5.0
"""Before features are multiplied, each is held within so many standard deviations."""


@dataclass(frozen=True)
class Layout:
    """What all the policies for one environment share."""

    inputs: list[Input]
    outputs: list[Output]
    mean: list[float]
    scale: list[float]
    is_masked: bool

    def terms(self, degree: int) -> int:
        """Count the constant, the features from degree 1 on, and their products at degree 2."""
        features = len(self.mean)
        return (1, 1 + features, 1 + features + features * (features + 1) // 2)[degree]

    def parameters(self, degree: int) -> int:
        return self.terms(degree) * outputs.count(self.outputs)


@dataclass(frozen=True)
class Weights:
    degree: int
    """0 ignores the observation, 1 is linear, and 2 is quadratic."""
    values: list[float]
    """A row for each term. So those of a lower degree come first."""


@dataclass(frozen=True)
class PolicyFile:
    layout: Layout
    weights: Weights
    format: int = FORMAT

    def text(self) -> str:
        return json.dumps(encode(self)) + "\n"

    @classmethod
    def read(cls, path: Path) -> "PolicyFile":
        try:
            file = decode(cls, json.loads(read_bytes(path, "policy", LARGEST_MB)))
            is_whole = len(file.weights.values) == file.layout.parameters(file.weights.degree)
        except (ValueError, LookupError, DecodeError):
            is_whole = False
        if not is_whole or file.format != FORMAT:
            raise UsageError(f"{path} is not a policy that envmeter reward --save-policy wrote.")
        return file


class Policy:
    """It is called at every step of a search, so all that can be is computed ahead."""

    def __init__(self, layout: Layout, weights: Weights) -> None:
        import numpy as np

        self._numpy, self._degree = np, weights.degree
        self._features, self._decode = Features(layout.inputs), Decoder(layout.outputs)
        self._mean, self._scale = np.array(layout.mean), np.array(layout.scale)
        rows = np.reshape(weights.values, (layout.terms(weights.degree), -1))
        count = len(layout.mean) if weights.degree else 0
        self._linear = rows[1 : 1 + count] / self._scale[:count, None]
        self._bias = rows[0] - self._mean[:count].dot(self._linear)
        if weights.degree == 2:  # One matrix of the features' pairs for each output.
            self._pairs = np.zeros((rows.shape[1], count, count))
            self._pairs[(slice(None), *np.triu_indices(count))] = rows[1 + count :].T
            self._nearest, self._farthest = np.full((2, count), [[-FARTHEST], [FARTHEST]])

    def __call__(self, observation: Any, mask: Any = None) -> Any:
        if self._degree == 0:
            return self._decode(self._bias, mask)
        features = self._features(observation)
        scores = features.dot(self._linear) + self._bias
        if self._degree == 2:
            np, standard = self._numpy, (features - self._mean) / self._scale
            held = np.minimum(np.maximum(standard, self._nearest), self._farthest)
            scores += self._pairs.dot(held).dot(held)
        return self._decode(scores, mask)


class SearchedActor(UsersActor):
    """Plays a policy's file. Unlike the user's own policy, it is told which actions are legal."""

    takes_time = True

    def __init__(self, file: PolicyFile, at_random: Actor) -> None:
        super().__init__(at_random)
        self._layout, self._policy = file.layout, Policy(file.layout, file.weights)

    def choose(self, loop: "EpisodeLoop") -> Any:
        observation, _, _, _, info = loop.last.outcome[:5]
        if loop.batcher:
            return self._for_rows(loop.adapter, loop.batcher, observation, info)
        return self._for_one(observation, loop.mask() if self._layout.is_masked else None)

    def _chooser(self, adapter: Adapter, seed: int) -> Chooser:
        if adapter.vector:
            batcher = Batcher(adapter)
            return lambda observation, info: self._for_rows(adapter, batcher, observation, info)

        def choose(observation: Any, info: Any) -> Any:
            return self._for_one(observation, self._mask(adapter, observation, info))

        return choose

    def _for_one(self, observation: Any, mask: Any) -> Any:
        return tensors.actions_like(observation)(self._action(observation, mask))

    def _for_rows(self, adapter: Adapter, batcher: Batcher, observation: Any, info: Any) -> Any:
        rows, mask = batcher.split(observation), self._mask(adapter, observation, info)
        actions = [self._action(row, row_of(mask, at)) for at, row in enumerate(rows)]
        return batcher.join(actions, observation)

    def _action(self, observation: Any, mask: Any) -> Any:
        try:
            return self._policy(observation, mask)
        except (ValueError, LookupError, TypeError):
            raise UsageError(
                "The policy was made for other observations. Search again, with --policy auto."
            ) from None

    def _mask(self, adapter: Adapter, observation: Any, info: Any) -> Any:
        if not self._layout.is_masked:
            return None
        if read := masks.reader(adapter, None, observation, info):
            return read(observation, info)
        if read := getattr(adapter, "mask_reader", lambda *_: None)(observation, info):
            return read(observation, info)
        raise Unsupported("a searched policy needs the mask in the observation or the info here")
