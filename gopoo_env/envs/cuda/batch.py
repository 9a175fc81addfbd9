"""The batch environment on a GPU. Its arrays are PyTorch tensors, and they stay on the device."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gopoo_env._checks import as_array, one_of, whole_number, whole_numbers
from gopoo_env._extras import needs_extra
from gopoo_env.engine.record import SEATS
from gopoo_env.envs.batch import BatchStep, checked_actions, checked_where
from gopoo_env.envs.common import Seeding, checked_num_envs, not_reset
from gopoo_env.envs.cuda import gpu
from gopoo_env.games.features.from_states import Featurizer
from gopoo_env.games.setup import Setup

with needs_extra("cuda", 'device="cuda"'):
    import torch
    from torch import Tensor

INTEGERS = (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)


@dataclass(frozen=True, eq=False)
class CudaStep:
    """The fields of a `BatchStep`, as tensors."""

    observation: Tensor
    action_mask: Tensor
    seat: Tensor
    reward: Tensor
    terminated: Tensor
    truncated: Tensor
    scores: Tensor
    winners: Tensor
    illegal_action: Tensor
    _observe_finished: Callable[[], Tensor] = field(repr=False)

    _fields = BatchStep._fields

    @functools.cached_property
    def final_observation(self) -> Tensor:
        """Made when first read, because counting the finished envs waits for the GPU."""
        return self._observe_finished()

    def __iter__(self) -> Iterator[Tensor]:
        return (getattr(self, name) for name in self._fields)


class CudaBatchEnv:
    """A `BatchEnv` on a GPU: the same methods, and the same games for the same seed.

    It takes tensors, other DLPack arrays (JAX's, CuPy's), or whatever the CPU's environment takes.
    """

    def __init__(self, setup: Setup, num_envs: int, seed: Any, device: str) -> None:
        self.setup = setup
        self.num_envs = count = checked_num_envs(num_envs)
        self.num_players = setup.num_players
        self._seeding = Seeding(count)
        self._first_seeds = self._seeding.for_reset(seed, np.zeros(count, np.uint64))
        self.device = gpu.find_device(device)
        self._dealt = False
        self._words = self._upload(setup.new_states(count).view(np.int64).reshape(count, -1))
        self._streams = self._empty(torch.int64, count, SEATS)
        self._seats = self._empty(torch.int64, count, setup.movers)
        self._levels = self._upload(np.arange(len(setup.spec.bots)))
        self._rejected = self._upload(np.zeros(1, np.int64))
        self._deck_counts = self._upload(setup.deck_counts)
        self._scale = self._upload(setup.observed.scale)
        self._state_scale = self._upload(setup.state.scale)

    def reset(self, seed: Any = None) -> CudaStep:
        """Resets every env: from `seed`, else the constructor's, else to its next game."""
        seeds = self._first_seeds
        follow = int(self._dealt and seed is None and self._seeding.seeded.all())  # on the GPU
        if self._dealt and not follow:
            states = np.frombuffer(_on_host(self._words), self.setup.spec.dtype)
            seeds = self.setup.next_seeds(states["seed"])
        seeds = self._seeding.for_reset(seed, seeds)
        self._launch(
            "start",
            self.num_envs,
            *(self._words, self._upload(seeds.view(np.int64)), follow, self._streams, self._seats),
        )
        self._dealt = True
        return self._report([part.zero_() for part in self._blank_outcome()], self._words)

    def step(self, actions: Any) -> CudaStep:
        """Plays an (N, M) array of actions. If any is rejected, no env changes."""
        words = self._live_words()
        # Allocating first overlaps with the GPU's work, which checking the actions waits for.
        finished, outcome = torch.empty_like(words), self._blank_outcome()
        actions = self._checked_actions(actions)
        self._launch(
            "step",
            self.num_envs,
            *(words, words, finished, self._streams, actions, self._seats, *outcome),
        )
        return self._report(outcome, finished)

    def bot_actions(self, level: str, where: Any = None) -> Tensor:
        """A compiled bot's (N, M) actions. `where`, (N,) or (N, M) bools, leaves the rest 0."""
        bots = self.setup.spec.bots
        number = bots.index(one_of("the bot's level", level, bots))
        levels = self._levels[number].expand(self._seats.shape)
        self._live_words()
        return self.actions_at(
            levels if where is None else levels.where(self._checked_where(where), -1)
        )

    def actions_at(self, levels: Tensor) -> Tensor:
        """For the trainer: `bot_actions` with a bot's number for each mover, which it trusts."""
        actions = torch.empty_like(self._seats)
        given = self._words, levels, self._deck_counts, self._streams
        self._launch("bot_actions", actions.numel(), *given, actions)
        return actions

    def features_of(self, featurizer: Featurizer, rows: Tensor, privileged: int) -> list[Tensor]:
        """For the trainer: `featurizer.of_states` for these rows of `state_of`, which it trusts."""
        setup, count = self.setup, len(rows)
        envs, seats = rows // setup.movers, self._seats.ravel()[rows]
        hidden = self._by_feature(torch.float32, rows, privileged).zero_()
        if not featurizer.version:
            state, visible = self.state_of(rows), setup.observed.size
            hidden[:, : featurizer.privileged_size] = state[:, visible : visible + privileged]
            actions = torch.arange(setup.num_actions, device=self.device).expand(count, -1)
            masks = self._observe(self._words[envs], seats[:, None])[1][:, 0]
            return [state[:, :visible], actions, masks.bool(), hidden]
        found = [
            self._by_feature(torch.float32, rows, len(featurizer.kept)),
            self._by_feature(torch.int8, rows, setup.num_actions),
            self._by_feature(torch.bool, rows, setup.num_actions),
            hidden,
        ]
        given = self._words, envs, seats, self._deck_counts, int(featurizer.remembers)
        device = gpu.gpu_for(setup.spec, self.device, featurizer.kernel)
        device.launch("features", count, *given, *found)
        return found

    def observe(self, seats: Any) -> Tensor:
        """Any seats' observations, to bootstrap from: `seats` is one seat, (N,) or (N, K)."""
        words, count = self._live_words(), self.num_envs
        seats = as_array("seats", _on_host(_as_tensor(seats)))
        if seats.ndim == 0:
            seats = np.full(count, whole_number("seat", seats, 0, self.num_players - 1))
        shape = (count, *seats.shape[1:2])
        seats = whole_numbers("seats", seats, shape, self.num_players - 1)
        observations, _ = self._observe(words, self._upload(seats.reshape(count, -1)))
        return observations.view(*shape, self.setup.observed.size)

    def state(self) -> Tensor:
        """(N, M, S): everything, hidden cards too, relative to each mover. For critics."""
        return self._reveal(self._live_words(), self._seats)

    def state_of(self, rows: Any) -> Tensor:
        """(K, S): `state()` for some movers only. Mover m of env i is row i * M + m."""
        words, rows, count = self._live_words(), _as_tensor(rows), self._seats.numel()
        is_integers = isinstance(rows, Tensor) and rows.dtype == torch.int64 and rows.ndim == 1
        if not is_integers or ((rows < 0) | (rows >= count)).any():
            rows = _on_host(rows)
            rows = self._upload(whole_numbers("rows", rows, (np.size(rows),), count - 1))
        rows = rows.to(self.device)
        seats = self._seats.ravel()[rows, None]
        return self._reveal(words[rows // self.setup.movers], seats)[:, 0]

    def close(self) -> None:
        """Nothing to do: PyTorch frees the tensors along with this object."""

    def _launch(self, name: str, threads: int, *arguments: Any) -> None:
        if threads:
            gpu.gpu_for(self.setup.spec, self.device).launch(name, threads, *arguments)

    def _upload(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)

    def _empty(self, dtype: torch.dtype, *shape: int) -> Tensor:
        return torch.empty(shape, dtype=dtype, device=self.device)

    def _by_feature(self, dtype: torch.dtype, seats: Tensor, size: int) -> Tensor:
        """Allocates a vector per seat, feature-major, so that the threads' writes coalesce."""
        return self._empty(dtype, size, *seats.shape).movedim(0, -1)

    def _live_words(self) -> Tensor:
        if not self._dealt:
            raise not_reset()
        return self._words

    def _observe(self, words: Tensor, seats: Tensor) -> tuple[Tensor, Tensor]:
        observations = self._by_feature(torch.float32, seats, self.setup.observed.size)
        masks = self._by_feature(torch.int8, seats, self.setup.num_actions)
        self._launch("observe_some", seats.numel(), words, seats, self._scale, observations, masks)
        return observations, masks

    def _reveal(self, words: Tensor, seats: Tensor) -> Tensor:
        observations = self._by_feature(torch.float32, seats, self.setup.state.size).zero_()
        self._launch("reveal", seats.numel(), words, seats, self._state_scale, observations)
        return observations

    def _blank_outcome(self) -> list[Tensor]:
        """A step's fields from `reward` to `illegal_action`."""
        count, seats = self.num_envs, self.num_players
        return [
            self._empty(torch.float32, count, seats),
            self._empty(torch.bool, count),
            self._empty(torch.bool, count),
            self._empty(torch.int32, count, seats),
            self._empty(torch.bool, count, seats),
            self._empty(torch.bool, count, seats),
        ]

    def _report(self, outcome: list[Tensor], finished_words: Tensor) -> CudaStep:
        observations, masks = self._observe(self._words, self._seats)
        reward, terminated, truncated, scores, winners, offenders = outcome
        final = functools.partial(self._observe_finished, finished_words, terminated | truncated)
        seats = self._seats.clone()
        return CudaStep(
            observations,
            masks,
            seats,
            reward,
            terminated,
            truncated,
            scores,
            winners,
            offenders,
            final,
        )

    def _observe_finished(self, words: Tensor, finished: Tensor) -> Tensor:
        words = words[finished]
        seats = torch.arange(self.num_players, device=self.device).expand(len(words), -1)
        return self._observe(words, seats)[0]

    def _checked_actions(self, actions: Any) -> Tensor:
        actions, shape = _as_tensor(actions), self._seats.shape
        shapes = (shape, shape[:1]) if self.setup.movers == 1 else (shape,)
        if isinstance(actions, Tensor) and actions.dtype in INTEGERS and actions.shape in shapes:
            actions = actions.to(self.device, torch.int64).view(shape)
            self._launch("check", self.num_envs, self._words, actions, self._rejected)
            if not self._rejected.item():
                return actions
            self._rejected.zero_()
        # The slow path, for host arrays and invalid actions: the CPU's checks give the error.
        states = np.frombuffer(_on_host(self._words), self.setup.spec.dtype)
        legal = states["legal"][:, : self.setup.movers].copy()
        seats = _on_host(self._seats)
        return self._upload(checked_actions(self.setup, _on_host(actions), legal, seats))

    def _checked_where(self, where: Any) -> Tensor:
        where, shape = _as_tensor(where), self._seats.shape
        is_bools = isinstance(where, Tensor) and where.dtype == torch.bool
        if is_bools and where.shape in (shape, shape[:1]):
            return where.to(self.device).reshape(self.num_envs, -1).expand(shape)
        return self._upload(checked_where(_on_host(where), tuple(shape)))


def _as_tensor(values: Any) -> Any:
    """Copies another library's DLPack array into a tensor. Returns anything else unchanged.

    DLPack only lends memory. Its owner may reuse it once the call returns, before a queued kernel
    has read it, so this waits for the copy to finish.
    """
    if not hasattr(values, "__dlpack__") or isinstance(values, Tensor | np.ndarray):
        return values
    borrowed = torch.from_dlpack(values)
    own = borrowed.clone()
    if own.is_cuda:
        torch.cuda.current_stream(own.device).synchronize()
    return own


def _on_host(values: Any) -> Any:
    return values.numpy(force=True) if isinstance(values, Tensor) else values
