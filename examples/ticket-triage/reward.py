"""A reward as TRL's GRPOTrainer takes it. `Team` is a column of tickets.csv."""

import re

TEAMS = {"billing", "shipping", "login"}


def routed(completions, Team, **kwargs):
    return [score(reply, team) for reply, team in zip(completions, Team)]


def score(reply, team):
    """1 for the team's name alone. A wordier reply gets a part, to learn from."""
    words = re.findall(r"[a-z]+", reply.lower())
    if TEAMS.intersection(words) != {team}:
        return 0.0
    return 0.5 + 0.5 / len(words)
