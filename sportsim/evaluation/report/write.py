"""Writing an evaluation as JSON, CSV and one self-contained HTML page."""

import base64
import csv
import io
import json
import re
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import jinja2

from sportsim._util.files import expanded
from sportsim._util.outputs import OutputKind, writing_folder
from sportsim._util.spreadsheets import escape_formulas
from sportsim.evaluation.results import Evaluation, Picture, ResultTable, Video

REPORT, JSON, CSV = "report.html", "results.json", "results.csv"
_VIDEO_WIDTH = 800


def _recognise(folder: Path) -> list[str]:
    """A report that has no record has a marker. Its files vouch for each other, and the page was written last."""
    if not (folder / ".sportsim-report").is_file():
        return []
    found = [".sportsim-report"]
    with suppress(OSError, ValueError, KeyError, TypeError):
        results = json.loads(text := (folder / JSON).read_text())
        if (
            text == json.dumps(results, indent=2)
            and (folder / CSV).read_bytes() == _csv(results["tables"]).encode()
        ):
            found += [JSON, CSV]
        page = (folder / REPORT).read_bytes()
        media = [
            file for file in folder.glob("media/[0-9]*") if base64.b64encode(file.read_bytes()) + b'"' in page
        ]
        found += [f"media/{file.name}" for file in media]
        delay = (folder / REPORT).stat().st_mtime - max(
            file.stat().st_mtime for file in [folder / CSV, *media]
        )
        found += [REPORT] * (abs(delay) < 1 and page.endswith(b"</html>"))
    return found


REPORT_FOLDER = OutputKind("report", (REPORT, JSON, CSV), _recognise)


def write_report(evaluation: Evaluation, out: str | Path, overwrite: bool = False) -> Path:
    """Write results.json, results.csv, report.html and its figures and videos. Returns the page's path.

    Args:
        evaluation: What `evaluate` returned; with `figures=True` for the full report.
        out: The folder to make.
        overwrite: Whether to replace an earlier report there. Other files in the folder are kept.
    """
    with writing_folder(out, overwrite, REPORT_FOLDER) as folder:
        results = evaluation.to_dict()
        (folder / JSON).write_text(json.dumps(results, indent=2, allow_nan=False))
        (folder / CSV).write_text(_csv(results["tables"]), "utf-8", newline="")
        (folder / "media").mkdir()
        sections = [_section(part, folder / "media", i) for i, part in enumerate(evaluation.parts, 1)]
        source = files(__package__).joinpath("report.html").read_text("utf-8")
        page = jinja2.Template(source, autoescape=True).render(
            notes=evaluation.notes, sections=sections, data=evaluation.data
        )
        (folder / REPORT).write_text(page, "utf-8")
    return expanded(out) / REPORT


def _section(part: ResultTable | Picture | Video, media: Path, number: int) -> dict[str, object]:
    if isinstance(part, ResultTable):
        heading, *rows = part.text()
        return {"title": part.title, "note": part.note, "heading": heading, "rows": rows}
    file = media / f"{number:02d}-{re.sub(r'[^A-Za-z0-9]+', '-', part.key).strip('-')[-80:]}"
    if isinstance(part, Picture):
        part.draw().savefig(file := file.with_suffix(".png"), dpi=110)
        image = base64.b64encode(file.read_bytes()).decode()
        return {"title": part.title, "note": part.caption, "image": image}
    from sportsim.render.export import save_video

    save_video(part.scenes, file := file.with_suffix(".mp4"), width=_VIDEO_WIDTH)
    return {"title": f"Sample plays: {part.title}", "video": base64.b64encode(file.read_bytes()).decode()}


def _csv(tables: dict[str, dict]) -> str:
    """A line for each cell. One that is not a number has it in `text`."""
    text = io.StringIO()
    writer = csv.DictWriter(text, ["table", "row", "measure", "unit", "value", "se", "low", "high", "text"])
    writer.writeheader()
    for name, table in tables.items():
        for row, cells in table["rows"].items():
            for key, cell in cells.items():
                fields = cell if isinstance(cell, dict) else {"text": cell or "n/a"}
                place = {"table": name, "row": escape_formulas(row), "measure": key}
                writer.writerow(place | {"unit": table["columns"][key]["unit"]} | fields)
    return text.getvalue()
