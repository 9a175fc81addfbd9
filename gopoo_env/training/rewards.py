"""The learner's rewards: the built-in ones, and a user's function."""

from typing import Any, NamedTuple

import numpy as np

from gopoo_env._imports import imported
from gopoo_env._user_errors import errors_after
from gopoo_env.training.settings import Settings, label

# The columns of an outcome: what a seat has accumulated since its last decision, in that game.
POINTS, WON, TRUNCATED, ENDED = range(4)


class Transitions(NamedTuple):
    """What your own reward function is given. It must return a finite number for each of N rows.

    A row runs from one decision to that seat's next decision, or to the end of its game.

    Attributes:
        before: The seat's observation at the decision, as `decode` gives it.
        action: The action that it took.
        after: Its next observation, in the same form.
        points: What `reward="score"` would pay.
        won: Whether the game ended in a win for this seat.
        terminated: Whether the game ended by the rules.
        truncated: Whether `max_cycles` stopped the game.

    Example:
        >>> def stories(step):
        ...     told = step.after["story_counts"] - step.before["story_counts"]
        ...     return told[:, 0] + step.won
    """

    before: dict[str, np.ndarray]
    action: np.ndarray
    after: dict[str, np.ndarray]
    points: np.ndarray
    won: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


def built_in_rewards(settings: Settings, outcomes: np.ndarray) -> np.ndarray:
    """A truncated game wins nothing, so stalling never pays."""
    if settings.reward == "win":
        return outcomes[:, WON] * np.float32(1 + settings.haste)
    return outcomes[:, POINTS].copy()


class RewardFunction:
    """Calls the user's function, for which it keeps each row's last decision."""

    def __init__(self, settings: Settings, rows: int) -> None:
        reward, self._name = settings.reward, label(settings.reward)
        self._function = imported(reward, "reward") if isinstance(reward, str) else reward
        self._encoding = settings.setup().observed
        self._before = np.zeros((rows, self._encoding.size), np.float32)
        self._actions = np.full(rows, -1)

    def note(self, rows: np.ndarray, observations: np.ndarray, actions: np.ndarray) -> None:
        self._before[rows], self._actions[rows] = observations, actions

    def rewards(self, rows: np.ndarray, after: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        rewards = np.zeros(len(rows), np.float32)
        known = self._actions[rows] >= 0
        if known.any():
            points, won, truncated, ended = outcomes[known].T
            step = Transitions(
                self._encoding.decode(self._before[rows[known]]),
                self._actions[rows[known]],
                self._encoding.decode(after[known]),
                points,
                *(flags > 0 for flags in (won, ended - truncated, truncated)),
            )
            rewards[known] = self._checked(step)
        return rewards

    def _checked(self, step: Transitions) -> Any:
        with errors_after(f"the reward {self._name} failed"):
            rewards = np.asarray(self._function(step), np.float32)
        if rewards.shape != step.action.shape or not np.isfinite(rewards).all():
            raise ValueError(
                f"the reward {self._name} must give a finite number for each of its "
                f"{len(step.action)} transitions; it gave shape {rewards.shape}, "
                f"with {np.count_nonzero(~np.isfinite(rewards))} NaN or infinite"
            )
        return rewards
