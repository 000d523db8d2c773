"""Clips and a sheet for an outside survey platform. Nothing in them gives a source away."""

import re
from contextlib import suppress
from pathlib import Path

from sportsim._util.outputs import OutputKind, writing_folder
from sportsim._util.progress import Progress
from sportsim.errors import SportsimError
from sportsim.study.folder import CLIPS, Study, open_study, unedited_clips
from sportsim.study.schedule import Trial, schedule
from sportsim.study.sheets import write_sheet
from sportsim.study.wording import QUESTION, instructions

SHEET = "survey-sheet.csv"
COLUMNS = ("form", "order", "item", "video", "question", "judge", "group", "choice")
INSTRUCTIONS = "instructions.txt"
ITEM = r"q[0-9a-f]{12}"  # the letter stops a spreadsheet from reading an id as a number


def items(study: Study) -> dict[Trial, str]:
    """The id of each pair, each way round."""
    trials = (Trial(pair, flipped) for pair in range(len(study.key.pairs)) for flipped in (False, True))
    return {trial: f"q{study.code('item', *trial)[:12]}" for trial in trials}


def export_survey(
    study: Study | str | Path,
    out: str | Path,
    *,
    forms: int = 2,
    overwrite: bool = False,
    progress: Progress = lambda *_: None,
) -> None:
    """Write videos and a sheet of questions for an outside survey platform.

    Each video holds both clips of a pair, since a platform cannot keep two videos in step.

    Args:
        study: The study, or its folder.
        out: The folder to make.
        forms: How many orders of the questions to write, an even number. Give each judge one.
        overwrite: Whether to replace an earlier export there. One whose sheet was filled in is refused.
        progress: Called with a task's name, how many videos are done, and how many there are.
    """
    from sportsim.study.clips import make_alike, side_by_side, write_clip

    study, out = open_study(study), Path(out)
    if forms < 2 or forms % 2:
        raise SportsimError(f"forms must be even, so that each has its mirror image, not {forms}")
    ids = items(study)
    rows = [
        (form + 1, place + 1, ids[trial], f"{CLIPS}/{ids[trial]}.mp4", QUESTION, "", "", "")
        for form in range(forms)
        for place, trial in enumerate(schedule(study, "survey", form))
    ]
    text = "\n\n".join([QUESTION, *instructions(study), "Answer Left, Tie or Right."]) + "\n"
    kind = OutputKind("survey", (SHEET, INSTRUCTIONS), lambda folder: _recognise(folder, text))
    with writing_folder(out, overwrite, kind) as draft:
        (draft / CLIPS).mkdir()
        videos = {draft / CLIPS / f"{item}.mp4": trial for trial, item in ids.items()}
        for done, video in enumerate(sorted(videos)):
            progress("joining clips", done, len(videos))
            write_clip(video, side_by_side(*map(study.clip, videos[video].clips(study))))
        make_alike(sorted(videos))
        write_sheet(draft / SHEET, [COLUMNS, *rows])
        (draft / INSTRUCTIONS).write_text(text, "utf-8")


def _recognise(folder: Path, text: str) -> list[str]:
    """The clips, the instructions if they are this `text`, and a sheet in which nothing was filled in."""
    found = [name for name in unedited_clips(folder) if re.fullmatch(rf"{CLIPS}/{ITEM}\.mp4", name)]
    blank = rf"\d+,\d+,({ITEM}),{CLIPS}/\1\.mp4,\"?{re.escape(QUESTION)}\"?,,,\n"
    for name, pattern in {INSTRUCTIONS: re.escape(text), SHEET: f"{','.join(COLUMNS)}\n(?:{blank})+"}.items():
        with suppress(OSError, UnicodeDecodeError):
            found += [name] * bool(re.fullmatch(pattern, (folder / name).read_text("utf-8-sig")))
    return found
