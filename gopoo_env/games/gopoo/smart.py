from gopoo_env.games.marks import Counts, rule


@rule
def smart_turn(seen: Counts, legal: int, facts: Counts) -> int:
    return 1
