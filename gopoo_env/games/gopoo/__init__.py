"""Go Poo!: collect five categories into stories, and mind the diarrhea."""

from gopoo_env.games import game
from gopoo_env.games.gopoo import (
    bots,
    cards,
    dealing,
    event_rules,
    events,
    features,
    hidden,
    observation,
    options,
    rules,
    words,
)
from gopoo_env.games.gopoo import play_stats as play_stats
from gopoo_env.games.gopoo.state import STATE_DTYPE
from gopoo_env.games.spec import GameSpec


class Game(game.Game):
    """A game of Go Poo!."""

    __slots__ = ()
    spec = GameSpec(
        name="gopoo",
        title="Go Poo!",
        version=0,
        simultaneous=False,
        options=options.GoPooOptions,
        dtype=STATE_DTYPE,
        layout=observation.FULL,
        action_names=cards.ACTION_NAMES,
        card_names=cards.CARD_NAMES,
        event_kinds=event_rules.EVENT_KINDS,
        event_topics=event_rules.EVENT_TOPICS,
        bots=bots.NAMES,
        play_stats=play_stats.PLAY_STATS,
        modules=(rules, dealing, event_rules, observation, hidden, bots, play_stats),
        read_deal=options.read_deal,
        write_deal=options.write_deal,
        deal_events=events.deal_events,
        step_events=events.step_events,
        as_seen=events.as_seen,
        words=words.Words,
        features=features,
    )
