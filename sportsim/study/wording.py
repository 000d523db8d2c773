"""What judges are told, on the page and in a survey. It is the same whatever the sources are."""

from sportsim.sports import BALL, get_sport
from sportsim.study.folder import Study

QUESTION = "Which movement looks more realistic?"


def instructions(study: Study) -> list[str]:
    key, sport = study.key, get_sport(study.key.sport)
    moving = key.cases[0].moving
    if len(moving) == 1:
        who = "ball" if moving == [BALL] else "player"
        then = f"Then only the {who} in the purple ring moves on, and the rest stand still. Judge that {who}."
    elif len(moving) == len(sport.agents):
        then = "Then the play goes on in two different ways. Judge the play as a whole."
    else:
        then = "Then some move on, and the rest stand still. Judge those that move."
    return [
        f"You will see pairs of short {sport.name} clips, from above. Blue circles attack towards the left, "
        "red squares defend, and the orange dot is the ball."
        + " Keepers have a bright rim."
        * sport.has_keeper,
        f"Both clips open with the same {(key.burn_in - 1) / key.hz:.1f} seconds of play, while the bar "
        f"below them is grey. {then}",
        "Either clip, both or neither may come from a computer. Choose the one that looks more like a real "
        "game, or call it a tie.",
    ]
