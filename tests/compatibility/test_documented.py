"""The imports, commands and flags that the docs of 0.1 and 0.2 show. A release only adds here."""

from importlib import import_module

import pytest
import typer

from gopoo_env.cli import app

NAMES = {
    "gopoo_env": "AgentError evaluate gopoo_v0 load_agent poopyhead_v0 sb3 show",
    "gopoo_env.gopoo_v0": "Game action_name batch_env decode env parse_action raw_env",
    "gopoo_env.poopyhead_v0": (
        "Game action_name batch_env decode env parallel_env parse_action raw_env"
    ),
    "gopoo_env.agents": "AgentError SeatedAgent StatefulPolicy load_agent",
    "gopoo_env.arena": "compare evaluate read_results run_ladder",
    "gopoo_env.show": (
        "Replay ReplayError TextAgent append_replay export_minari play_games read_replays record "
        "review_game review_games write_gif write_replays"
    ),
    "gopoo_env.sb3": "NativeVecEnv make_vec_env save_agent save_model",
    "gopoo_env.training": "Settings Transitions exploit plot_runs resume train",
    "gopoo_env.web": "Settings running serve",
    "gopoo_env.rllib": "MaskedModule MultiAgentTable connected save_agent",
    "gopoo_env.openspiel": "as_agent as_bot as_policy",
    "gopoo_env.onnx": "export_onnx",
}
NEEDS = {
    "gopoo_env.sb3": ["stable_baselines3"],
    "gopoo_env.training": ["torch"],
    "gopoo_env.web": ["fastapi"],
    "gopoo_env.rllib": ["ray", "tree"],
    "gopoo_env.openspiel": ["pyspiel"],
    "gopoo_env.onnx": ["onnx"],
}
FLAGS = {
    "eval": (
        "--against --compare --game --games --greedy --json --option --players --ray --record "
        "--seed --workers"
    ),
    "train": (
        "--actors --device --game --games --json --minutes --option --out --players --ray "
        "--resume --seed --set --steps"
    ),
    "exploit": (
        "--deals --device --exact --game --games --json --minutes --option --out --players --seed "
        "--set --steps"
    ),
    "plot": "--metric --out",
    "ladder": (
        "--benchmark --fresh --game --games --json --option --out --panel --players --ray --seed "
        "--time-limit --workers"
    ),
    "serve": "--agent --allow-host --data --host --pace --port --tick",
    "play": "--against --game --language --option --players --record --seat --seed",
    "record": "--game --games --json --option --out --players --seed",
    "replay": "--check --from --gif --json --language --number --seat --to",
    "review": (
        "--agent --games --html --json --judge --keep --number --player --samples --seat --seed "
        "--workers"
    ),
    "export": "--json --player",
    "onnx": "--game --json --option --out --players",
}


@pytest.mark.parametrize(
    "module", [pytest.param(name, marks=pytest.mark.needs(*NEEDS.get(name, ()))) for name in NAMES]
)
def test_a_module_keeps_its_names(module):
    found = import_module(module)
    assert [name for name in NAMES[module].split() if not hasattr(found, name)] == []


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_keeps_its_flags(command):
    parameters = typer.main.get_command(app).commands[command].params
    flags = {flag for each in parameters for flag in (*each.opts, *each.secondary_opts)}
    assert set(FLAGS[command].split()) <= flags
