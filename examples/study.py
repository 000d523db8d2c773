"""A small preference study from start to finish. Its votes are scripted, so its result means nothing."""

import csv
import random
import tempfile
from pathlib import Path

from sportsim.study.answers import add_answers
from sportsim.study.building import build_study
from sportsim.study.results import study_results
from sportsim.study.survey import export_survey

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    small = {"cases": 2, "burn_in": 3, "steps": 4, "width": 320}
    study = build_study(["velocity", "replay"], "demo-basketball", folder / "study", **small)
    export_survey(study, folder / "survey")

    # Where people would answer the survey, a script tosses a coin.
    sheet = (folder / "survey" / "survey-sheet.csv").read_text("utf-8-sig").splitlines()
    coin, answers = random.Random(0), ["judge,item,choice"]
    for row in csv.DictReader(sheet):
        answers.append(f"scripted-{row['form']},{row['item']},{coin.choice(['left', 'right'])}")
    (folder / "answers.csv").write_text("\n".join(answers))
    add_answers(study, folder / "answers.csv", group="non-expert")

    for row in study_results(study).groups["all"].comparisons:
        print(f"Scripted votes, {row.source} vs {row.against}: {row.wins}/{row.ties}/{row.losses}")
