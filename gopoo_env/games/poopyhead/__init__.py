"""Poopyhead: a race to shed cards, played in simultaneous steps called ticks."""

from gopoo_env.games import game
from gopoo_env.games.poopyhead import (
    bots,
    cards,
    events,
    features,
    hidden,
    match_odds,
    observation,
    options,
    play_stats,
    rules,
    words,
)
from gopoo_env.games.poopyhead.state import STATE_DTYPE
from gopoo_env.games.spec import GameSpec


class Game(game.Game):
    """A match of Poopyhead."""

    __slots__ = ()
    spec = GameSpec(
        name="poopyhead",
        title="Poopyhead",
        version=0,
        simultaneous=True,
        options=options.PoopyheadOptions,
        dtype=STATE_DTYPE,
        layout=observation.FULL,
        action_names=cards.ACTION_NAMES,
        card_names=cards.CARD_NAMES,
        event_kinds=events.EVENT_KINDS,
        event_topics=events.EVENT_TOPICS,
        bots=bots.NAMES,
        play_stats=play_stats.PLAY_STATS,
        modules=(rules, events, observation, hidden, bots, play_stats),
        read_deal=options.read_deal,
        write_deal=options.write_deal,
        deal_events=events.deal_events,
        step_events=events.step_events,
        as_seen=events.as_seen,
        words=words.Words,
        features=features,
        match_odds=match_odds,
    )
