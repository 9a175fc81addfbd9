"""OpenSpiel's NFSP on one round of Poopyhead. Needs the [openspiel] extra, torch and dm-tree.

python training/openspiel_nfsp.py --against easy
"""

import argparse

import pyspiel
import torch
from open_spiel.python import rl_environment
from open_spiel.python.pytorch import nfsp
from open_spiel.python.rl_agent_policy import JointRLAgentPolicy

import gopoo_env
from gopoo_env.openspiel import as_agent

OPTIONS = {"rounds": 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--against", default="easy", help="in the evaluations")
    add("--episodes", type=int, default=4500)
    add("--games", type=int, default=600, help="for each evaluation")
    add("--perfect-recall", action="store_true", help="learn from information-state tensors")
    add("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)

    game = pyspiel.load_game("python_poopyhead", OPTIONS)
    kinds = rl_environment.ObservationType
    kind = kinds.INFORMATION_STATE if args.perfect_recall else kinds.OBSERVATION
    env = rl_environment.Environment(game, observation_type=kind)
    env.seed(args.seed)
    learners = [
        nfsp.NFSP(
            seat,
            env.observation_spec()["info_state"][0],
            game.num_distinct_actions(),
            hidden_layers_sizes=[64],
            reservoir_buffer_capacity=20_000,
            anticipatory_param=0.5,
            optimizer_str="adam",
            rl_learning_rate=1e-3,
            sl_learning_rate=1e-3,
            learn_every=16,
            update_target_network_every=500,
            epsilon_decay_duration=10_000,
            seed=args.seed + seat,
        )
        for seat in range(game.num_players())
    ]

    def report(stage: str) -> None:
        """NFSP's result is its average policy, and not its latest best response."""
        policy = JointRLAgentPolicy(game, dict(enumerate(learners)), env.use_observation)
        agent = as_agent(policy, "NFSP")
        match = args.against, "poopyhead", 2, args.games, args.seed, OPTIONS
        average = nfsp.MODE.AVERAGE_POLICY
        with learners[0].temp_mode_as(average), learners[1].temp_mode_as(average):
            print(f"{stage}:", gopoo_env.evaluate(agent, *match))

    report("Untrained")
    for _ in range(args.episodes):
        time_step = env.reset()
        while not time_step.last():
            time_step = env.step([learner.step(time_step).action for learner in learners])
        for learner in learners:
            learner.step(time_step)
    report("Trained")


if __name__ == "__main__":
    main()
