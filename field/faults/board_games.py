"""Board games whose masks or results are wrong. `reports.toml` gives their reports."""

import gymnasium as gym
import numpy as np


class BoardGame(gym.Env):
    """A game whose observation is its board and a mask of the legal actions."""

    def __init__(self, fixed, shape, highest_piece, action_count):
        self.fixed = fixed
        self.action_space = gym.spaces.Discrete(action_count)
        self.observation_space = gym.spaces.Dict(
            observation=gym.spaces.Box(0, highest_piece, shape, np.int64),
            action_mask=gym.spaces.MultiBinary(action_count),
        )
        self.board = np.zeros(shape, np.int64)
        self.steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.board.fill(0)
        self.steps = 0
        self.set_up()
        return self.observe(), {}

    def observe(self):
        return {"observation": self.board.copy(), "action_mask": np.array(self.mask(), np.int8)}


class WrongFirstMask(BoardGame):
    """Walk from a corner to a door. The first mask is a constant, with up and down swapped."""

    moves = ((-1, 0), (1, 0), (0, -1), (0, 1))

    def __init__(self, fixed=False):
        super().__init__(fixed, (2, 2), highest_piece=6, action_count=4)

    def set_up(self):
        self.board[1] = self.np_random.integers(2, 6, size=2)  # Row 0 is the walker, 1 the door.

    def can_move(self, action):
        return all(0 <= coordinate <= 6 for coordinate in self.board[0] + self.moves[action])

    def mask(self):
        if self.steps == 0 and not self.fixed:
            return [False, True, True, False]
        return [self.can_move(action) for action in range(4)]

    def step(self, action):
        if self.can_move(action):
            self.board[0] += self.moves[action]
        self.steps += 1
        escaped = np.array_equal(*self.board)
        return self.observe(), float(escaped), escaped, self.steps >= 100, {}


class AllowsIdleSlide(BoardGame):
    """2048, in which the mask takes two empty neighbours for a pair that can merge."""

    def __init__(self, fixed=False):
        super().__init__(fixed, (4, 4), highest_piece=17, action_count=4)

    def set_up(self):
        self.add_tile()
        self.add_tile()

    def add_tile(self):
        cell = self.np_random.choice(np.flatnonzero(self.board == 0))
        self.board.flat[cell] = 1 if self.np_random.random() < 0.9 else 2

    def slide(self, action):
        """Return the board after a slide, and its score. A cell holds its tile's exponent."""
        rows, score = [], 0.0
        for row in np.rot90(self.board, action).tolist():
            tiles, merged = [tile for tile in row if tile], []
            while tiles:
                tile = tiles.pop(0)
                if tiles and tiles[0] == tile:
                    tile = tiles.pop(0) + 1
                    score += 2**tile
                merged.append(tile)
            rows.append(merged + [0] * (4 - len(merged)))
        return np.rot90(rows, -int(action)).copy(), score

    def allows(self, action):
        rows = np.rot90(self.board, action)
        if not self.fixed and (rows[:, 1:] == rows[:, :-1]).any():
            return True
        return not np.array_equal(self.slide(action)[0], self.board)

    def mask(self):
        return [self.allows(action) for action in range(4)]

    def step(self, action):
        board, score = self.slide(action)
        if not np.array_equal(board, self.board):
            self.board = board
            self.add_tile()
        self.steps += 1
        observation = self.observe()
        return observation, score, not observation["action_mask"].any(), self.steps >= 1000, {}


class LastMoveWinIsDraw(BoardGame):
    """Tic-tac-toe against random moves. A win that fills the board is scored as a draw."""

    def __init__(self, fixed=False):
        super().__init__(fixed, (3, 3), highest_piece=2, action_count=9)

    def set_up(self):
        """Leave the board empty, since the agent moves first."""

    def mask(self):
        return self.board.ravel() == 0

    def has_line(self, player):
        own = self.board == player
        lines = [*own, *own.T, own.diagonal(), np.fliplr(own).diagonal()]
        return any(line.all() for line in lines)

    def step(self, action):
        if self.board.flat[action]:
            return self.observe(), -1.0, True, False, {}
        self.board.flat[action] = 1
        won, full = self.has_line(1), bool(self.board.all())
        if won or full:
            rewarded = won if self.fixed else not full
            return self.observe(), float(rewarded), True, False, {}
        self.board.flat[self.np_random.choice(np.flatnonzero(self.mask()))] = 2
        lost = self.has_line(2)
        return self.observe(), -1.0 if lost else 0.0, lost, False, {}
