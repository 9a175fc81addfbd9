"""`batch_env(device="cuda")`, on a real GPU if there is one, and on `stand_in_gpu`."""

import copy
import pickle
import re
import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from baselines import gpu as gpu_script
from gopoo_env import evaluate, gopoo_v0, poopyhead_v0
from gopoo_env.agents.networks.expert import shipped_weights
from gopoo_env.games.features.from_states import Featurizer
from tests.support.apis import MODULES

each_game = pytest.mark.parametrize("game", [gopoo_v0, poopyhead_v0], ids=["gopoo", "poopyhead"])
needs_compiler = pytest.mark.needs("numba_cuda_mlir", "torch")
KERNELS = ("start", "check", "step", "observe_some", "reveal", "bot_actions")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def stand_in(monkeypatch):
    pytest.importorskip("numba_cuda_mlir")
    from tests.support import stand_in_gpu

    stand_in_gpu.install(monkeypatch)
    return stand_in_gpu


@pytest.fixture(params=["stand-in", "real"])
def any_gpu(request, torch):
    if request.param == "stand-in":
        request.getfixturevalue("stand_in")
    elif not torch.cuda.is_available():
        pytest.skip("needs an NVIDIA GPU")
    else:
        pytest.importorskip("numba_cuda_mlir")


def started(game, tables=5, **options):
    batch = game.batch_env(tables, seed=3, device="cuda", **options)
    return batch, batch.reset()


def as_bytes(step):
    return [part.numpy(force=True).tobytes() for part in step]


@pytest.mark.parametrize("device", ["gpu", "CUDA", "cuda:", "cuda:-1", "cuda:0 ", None, 0])
def test_an_unknown_device_is_refused(device):
    with pytest.raises(ValueError, match="device must be 'cpu', 'cuda' or 'cuda:N'"):
        gopoo_v0.batch_env(4, device=device)


def test_threads_are_refused_on_a_gpu():
    with pytest.raises(ValueError, match="threads is for the CPU"):
        gopoo_v0.batch_env(4, device="cuda", threads=2)


def test_without_the_extra_the_error_says_how_to_install_it():
    script = (
        "import sys; sys.modules['torch'] = sys.modules['numba_cuda_mlir'] = None\n"
        "from gopoo_env import gopoo_v0; gopoo_v0.batch_env(4, device='cuda')"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert re.search(r'MissingExtraError: device="cuda" needs .*"\.\[cuda\]"\n$', run.stderr)


@needs_compiler
def test_without_a_gpu_nothing_falls_back(torch, monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(RuntimeError, match="needs an NVIDIA GPU"):
        gopoo_v0.batch_env(4, device=torch.device("cuda"))
    assert gpu_script.main([]) == 2
    assert "needs an NVIDIA GPU" in capsys.readouterr().err


@needs_compiler
def test_a_gpu_number_too_high_is_refused(torch, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with pytest.raises(ValueError, match="cuda:0 to cuda:1"):
        gopoo_v0.batch_env(4, device="cuda:2")


@pytest.mark.parametrize(("game", "options"), gpu_script.CASES)
def test_games_are_bit_identical_to_the_cpus(any_gpu, game, options):
    assert gpu_script.compare(game, options, tables=150, steps=300) >= 20


# From sm_100 on, the compiler has another back end. It is slow, so CI gives it only one kernel.
@pytest.mark.parametrize(
    ("game", "name", "chip"),
    [*product(("gopoo", "poopyhead"), KERNELS, ["sm_90"]), ("poopyhead", "step", "sm_120")],
)
def test_a_kernel_compiles_for_a_chip(stand_in, game, name, chip):
    made = stand_in.stand_in(MODULES[game].Game.spec).compiled(name, chip).metadata
    assert f".target {chip}" in made["ptx"]
    assert made["cubin"].startswith(b"\x7fELF")
    assert made["func_name"].encode() + b"\0" in made["cubin"]
    # These are fused, or may be, which rounds differently from the CPU and from the stand-in.
    assert not re.findall(r"\b(?:fma\.|mad\.rn|(?:add|sub)\.f\d\d).*", made["ptx"])


def test_machine_code_is_cached_and_damage_is_noticed(stand_in, tmp_path, monkeypatch, capsys):
    def load():
        code = stand_in.Compiler(gopoo_v0.Game.spec, "sm_90").machine_code("check")
        return code[0], code[1][:4], "compiling" in capsys.readouterr().err

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    symbol, magic, compiled = load()
    assert "gopoo_check" in symbol and magic == b"\x7fELF" and compiled
    assert load() == (symbol, magic, False)
    [path] = tmp_path.rglob("gopoo-check-sm_90-*")
    path.write_bytes(path.read_bytes()[:-9])
    assert load() == (symbol, magic, True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(path))  # no folder can be made in a file
    assert load() == (symbol, magic, True)


@each_game
def test_observations_are_feature_major_and_flatten_without_a_copy(any_gpu, game):
    batch, step = started(game)
    tables, movers, size = step.observation.shape
    rows = step.observation.view(tables * movers, size)
    assert rows.stride() == (1, tables * movers)
    assert {part.device for part in step} == {batch.device}


@each_game
def test_rejected_actions_change_nothing_and_read_as_on_the_cpu(any_gpu, torch, game):
    batch, step = started(game)
    twin, _ = started(game)
    cpu = game.batch_env(5, seed=3)
    cpu.reset()
    good = step.action_mask.argmax(-1)
    wrong = [good.float(), good.bool(), good[:4], good[..., None], good[0, 0]]
    for value in (step.action_mask[4, -1].argmin(), -1, 25, 64 + good[4, -1], 2**40):
        wrong.append(good.clone())
        wrong[-1][4, -1] = value
    for actions in wrong:
        with pytest.raises((TypeError, ValueError)) as expected:
            cpu.step(actions.numpy(force=True))
        with pytest.raises(expected.type, match=re.escape(str(expected.value))):
            batch.step(actions)
    assert as_bytes(batch.step(good)) == as_bytes(twin.step(good))


def test_misuse_gets_the_cpus_errors(any_gpu, torch):
    batch = gopoo_v0.batch_env(5, device="cuda")
    for call in (lambda: batch.step([0] * 5), batch.state, lambda: batch.bot_actions("easy")):
        with pytest.raises(RuntimeError, match="call reset"):
            call()
    seats = batch.reset().seat
    with pytest.raises(ValueError, match="from 0 to 1"):
        batch.observe(seats + 2)
    with pytest.raises(ValueError, match="level must be one of"):
        batch.bot_actions("expert")
    with pytest.raises(TypeError, match="bools"):
        batch.bot_actions("easy", seats)
    with pytest.raises(ValueError, match="must have shape"):
        batch.bot_actions("easy", seats[:3] == 0)


@each_game
def test_every_form_of_array_is_taken(any_gpu, torch, game):
    class Foreign:  # all that JAX and CuPy have in common
        def __init__(self, tensor):
            self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__

    batch, step = started(game)
    where = torch.arange(5, device=batch.device) % 2 == 0
    some = copy.deepcopy(batch).bot_actions("random", where)
    actions = batch.bot_actions("random")
    assert torch.equal(some, actions * where[:, None])
    assert torch.equal(batch.observe(step.seat), step.observation)
    forms = [actions.int(), actions.tolist(), actions.numpy(force=True), Foreign(actions)]
    forms += [actions.T.contiguous().T, actions.squeeze(1)]
    results = [as_bytes(pickle.loads(pickle.dumps(batch)).step(form)) for form in forms]
    assert results == [as_bytes(batch.step(actions))] * len(forms)


def test_no_kernel_is_given_memory_that_was_only_borrowed(stand_in, torch, monkeypatch):
    class Lender:
        def __init__(self, tensor):
            self.tensor = tensor
            self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__

    batch, _ = started(gopoo_v0)
    launch, given = batch._launch, set()

    def noting(name, threads, *arguments):
        given.update(each.data_ptr() for each in arguments if torch.is_tensor(each))
        launch(name, threads, *arguments)

    monkeypatch.setattr(batch, "_launch", noting)
    where = Lender(torch.ones(5, 1, dtype=torch.bool))
    actions = Lender(batch.bot_actions("random", where).clone())
    given.discard(actions.tensor.data_ptr())  # an address that was freed, and given out again
    batch.step(actions)
    assert given and given.isdisjoint({where.tensor.data_ptr(), actions.tensor.data_ptr()})


def test_none_in_a_list_of_seeds_is_as_on_the_cpu(any_gpu):
    (batch, _), cpu = started(gopoo_v0, 2), gopoo_v0.batch_env(2, seed=3)
    cpu.reset()
    seen = batch.reset([7, None]).observation.numpy(force=True)
    assert np.array_equal(seen, cpu.reset([7, None]).observation)


def test_returned_tensors_are_the_callers(any_gpu):
    batch, _ = started(gopoo_v0, max_cycles=1)
    twin, _ = started(gopoo_v0, max_cycles=1)
    draws = np.zeros(5, int)
    old, expected = batch.step(draws), as_bytes(twin.step(draws))
    for part in list(batch.step(draws)):
        part.fill_(1)
    twin.step(draws)
    assert as_bytes(batch.step(draws)) == as_bytes(twin.step(draws))
    assert as_bytes(old) == expected and len(old.final_observation) == 5


@pytest.mark.needs("jax")
@each_game
def test_jax_shares_the_memory(any_gpu, game):
    import jax

    batch, step = started(game, tables=64)
    shared = jax.numpy.from_dlpack(step.observation)
    assert shared.unsafe_buffer_pointer() == step.observation.data_ptr()
    actions = jax.numpy.from_dlpack(step.action_mask).argmax(-1)
    assert batch.step(actions).reward.shape == (64, 2)


@pytest.mark.parametrize(
    ("game", "players", "version", "options"),
    [
        ("gopoo", 3, 2, {}),
        ("gopoo", 3, 2, {"memory": False}),
        ("gopoo", 2, None, {}),
        ("poopyhead", 3, 1, {}),
    ],
)
def test_the_features_are_the_cpus(any_gpu, torch, game, players, version, options):
    batch, _ = started(MODULES[game], 40, num_players=players, **options)
    cpu = MODULES[game].batch_env(40, seed=3, num_players=players, **options)
    featurizer, step = Featurizer(cpu.setup, players, version), cpu.reset()
    rows = np.arange(1, step.seat.size, 2)
    for number in range(100):
        width = number % 3 and featurizer.privileged_size + number % 3
        movers = rows // cpu.setup.movers, step.seat.ravel()[rows]
        expected = featurizer.of_states(cpu.records(np.arange(40)), *movers, width)
        found = batch.features_of(featurizer, torch.tensor(rows, device=batch.device), width)
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours.numpy(force=True), theirs, atol=1e-6)
        step = cpu.step(actions := cpu.bot_actions("normal" if number % 3 else "easy"))
        batch.step(actions)


@pytest.mark.parametrize("game", ["gopoo", "poopyhead"])
def test_a_rollout_has_the_cpus_results_and_returns(any_gpu, torch, game):
    """The two draw other random numbers, so they agree only on average."""
    from gopoo_env.training import Settings
    from gopoo_env.training.backends.cuda_rollout import DeviceCollector
    from gopoo_env.training.league import EXPLOITER, LEARNER, League
    from gopoo_env.training.model import Model
    from gopoo_env.training.rollout import Collectors
    from gopoo_env.training.runs.warm_start import start_from

    league = {"self": 1, "past": 1, "easy": 1, "expert-v1": 1}
    options = {"rounds": 2} if game == "poopyhead" else {}
    chosen = {"exploiter": 0.2, "gae_lambda": 1, "haste": 0.5, "critic_sees_all": True}
    sizes = {"tables": 240, "rollout_steps": 500 if game == "gopoo" else 150, "frame": 1}
    hidden = shipped_weights("expert-v1", game, 3).widths
    settings = Settings(
        game, 3, options, league=league, hidden=hidden, precision="float32", **chosen, **sizes
    )
    learner, blank = Model(settings), Model(settings)
    start_from(learner, "expert-v1")
    cpu = Collectors(settings, League(settings), [np.arange(240)], (0,))
    expected = cpu.collect(learner, blank, learner)
    gpu = DeviceCollector(settings, League(settings), np.random.default_rng(0))
    steps, deciders = [], []
    step, take = gpu.batch.step, gpu._take_outcomes
    gpu.batch.step = lambda actions: steps.append(step(actions)) or steps[-1]
    gpu._take_outcomes = lambda rows: deciders.append((len(steps), rows)) or take(rows)
    found = gpu.collect(*(model.to(gpu.batch.device) for model in (learner, blank, learner)))

    for name, (games, wins, _) in found.results.items():
        their_games, their_wins, _ = expected.results[name]
        error = 0.5 * (1 / games + 1 / their_games) ** 0.5
        assert games > 30 and wins / games == pytest.approx(their_wins / their_games, abs=3 * error)
    made = found.decisions
    logits = learner(made.inputs)[0].masked_fill(~made.masks, -1e9)
    log_probs = logits.log_softmax(dim=1).gather(1, made.choices[:, None]).ravel()
    torch.testing.assert_close(made.log_probs, log_probs, atol=0.05, rtol=0)
    # With that lambda, a decision's return is what its game paid, if the game has ended.
    paid = [torch.full((240, 3), torch.nan, device=gpu.batch.device)]
    for each in reversed(steps):
        won, over = each.winners & each.terminated[:, None], each.terminated | each.truncated
        paid.insert(0, torch.where(over[:, None], 1.5 * won, paid[0]))
    returns = torch.cat([paid[when].take(rows) for when, rows in deciders])
    ended = ~returns.isnan()
    assert ended.float().mean() > 0.5
    torch.testing.assert_close((made.values + found.advantages)[ended], returns[ended])
    seating = torch.tensor(gpu.league.seating[:, :3].ravel(), device=gpu.batch.device)
    players = seating[torch.cat([rows for _, rows in deciders])]
    assert torch.equal(players, torch.where(made.by_exploiter, EXPLOITER, LEARNER))


def test_a_whole_recipe_trains_and_the_cpu_opens_it(any_gpu, monkeypatch, tmp_path):
    from gopoo_env import training

    device = gopoo_v0.batch_env(1, device="cuda").device
    monkeypatch.setattr("gopoo_env.training.trainer.choose_device", lambda _: device)
    chosen = {"heads": 0.3, "exploiter": 0.2, "convention": "next", "critic_sees_all": True}
    sizes = {"tables": 64, "steps": 20_000, "hidden": (16,), "eval_against": []}
    path = training.train(training.Settings(players=3, device="cuda", **chosen, **sizes), tmp_path)
    assert training.read_metrics(tmp_path)[-1]["belief_gain"] > -0.1
    assert evaluate(path, "random", num_players=3, games=3).games == 3


def test_the_script_checks_and_then_times(stand_in, torch, capsys, monkeypatch):
    monkeypatch.setattr("gopoo_env.training.trainer.choose_device", lambda _: torch.device("cpu"))
    monkeypatch.setattr(gpu_script, "leduc_rate", lambda tables, calls: (1e6, "cpu"))
    small = ["--tables", "8", "--calls", "2", "--check-tables", "4", "--check-steps", "12"]
    assert gpu_script.main([*small, "--minutes", "0.001"]) == 0
    printed = capsys.readouterr().out
    assert printed.count("identical over") == len(gpu_script.CASES)
    assert "on the cpu, so no comparison" in printed
    assert re.search(r"^training +[0-9.]+$", printed, re.MULTILINE)
