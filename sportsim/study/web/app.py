"""The judges' web app. It has no route to the key, the results or another judge's votes."""

from functools import lru_cache
from io import BytesIO
from typing import Annotated, Any, Literal

import msgspec
from flask import Flask, abort, g, jsonify, redirect, render_template, request, send_file
from msgspec import Meta, Struct
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from sportsim.study.folder import Choice, Group, Study
from sportsim.study.schedule import Trial, schedule
from sportsim.study.votes import Judge, Vote, Votes
from sportsim.study.web.access import is_invitation, is_local
from sportsim.study.wording import QUESTION, instructions

MAX_BODY, MAX_NAME, MAX_COMMENT, MAX_JUDGES = 16_384, 80, 2000, 10_000
_YEAR = 365 * 24 * 3600
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Joining(Struct):
    group: Group
    name: Annotated[str, Meta(max_length=MAX_NAME)] = ""


class Voting(Struct):
    trial: str
    choice: Choice
    seconds: Annotated[float, Meta(ge=0, le=1e9)] | None = None
    replays: Annotated[int, Meta(ge=0, le=10**6)] | None = None


class Commenting(Struct):
    comment: Annotated[str, Meta(max_length=MAX_COMMENT)]


def create_app(study: Study, votes: Votes, invite_only: bool) -> Flask:
    """Unless `invite_only`, a browser on this machine needs no invitation."""
    app = Flask(__name__, static_folder="page/static", template_folder="page")
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY
    # Cookies ignore ports, so two studies on one machine need names of their own.
    cookies = {kind: f"{kind}-{study.code('cookie')[:8]}" for kind in ("invite", "judge")}

    @lru_cache(maxsize=256)
    def trials_of(judge: Judge) -> dict[str, Trial]:
        """In order, under ids that are this judge's alone."""
        trials = schedule(study, judge.group, judge.seat)
        return {study.code("trial", judge.token, place): trial for place, trial in enumerate(trials)}

    def waiting(judge: Judge) -> list[str]:
        voted = votes.of(judge)
        return [name for name, trial in trials_of(judge).items() if trial.pair not in voted]

    def state(judge: Judge | None) -> Response:
        if judge is None:
            return jsonify(judge=None)
        total, left = len(study.key.pairs), waiting(judge)
        known = {"name": judge.name, "comment": judge.comment, "resume": judge.token}
        return jsonify(judge=known, done=total - len(left), total=total, trials=left[:2])

    def remember(response: Response, kind: Literal["invite", "judge"], value: str) -> Response:
        response.set_cookie(cookies[kind], value, _YEAR, httponly=True, samesite="Lax")
        return response

    def offered(kind: str) -> str:
        return request.args.get(kind) or request.cookies.get(cookies[kind], "")

    @app.before_request
    def admit() -> None:
        g.judge = votes.judge(offered("judge"))
        if not (
            g.judge or is_invitation(study, offered("invite")) or (not invite_only and is_local(request))
        ):
            abort(403, "This study is by invitation. Open the whole link that you were sent.")
        if (request.content_length or 0) > MAX_BODY:
            abort(413)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    @app.get("/")
    def page() -> Response | str:
        # A link's secret moves into a cookie, and out of the address bar.
        if request.args.get("judge"):
            return remember(redirect("./"), "judge", _judge().token)
        if is_invitation(study, request.args.get("invite", "")):
            return remember(redirect("./"), "invite", study.invitation)
        return render_template(
            "index.html",
            sport=study.key.sport,
            pairs=len(study.key.pairs),
            question=QUESTION,
            instructions=instructions(study),
            max_name=MAX_NAME,
            max_comment=MAX_COMMENT,
        )

    @app.get("/state")
    def current() -> Response:
        return state(g.judge)

    @app.post("/join")
    def join() -> Response:
        asked = _body(Joining)
        if not g.judge and votes.headcount() >= MAX_JUDGES:
            abort(403, "This study is full.")
        judge = g.judge or votes.join(asked.name.strip(), asked.group)
        return remember(state(judge), "judge", judge.token)

    @app.get("/clip/<trial>/<any(left, right):side>")
    def clip(trial: str, side: str) -> Response:
        if trial not in waiting(_judge())[:2]:
            abort(404)
        name = trials_of(_judge())[trial].clips(study)[side == "right"]
        # From memory, so that no header names, dates or fingerprints the file.
        return send_file(BytesIO(study.clip(name).read_bytes()), "video/mp4")

    @app.post("/vote")
    def vote() -> Response:
        judge, asked = _judge(), _body(Voting)
        if asked.trial not in trials_of(judge) or asked.trial in waiting(judge)[1:]:
            abort(409, "That is not the pair that you are on. Reload the page.")
        trial = trials_of(judge)[asked.trial]
        votes.cast(Vote(judge.number, trial.pair, trial.flipped, asked.choice, asked.seconds, asked.replays))
        return state(judge)

    @app.post("/comment")
    def comment() -> Response:
        votes.comment(_judge(), _body(Commenting).comment)
        return state(votes.judge(_judge().token))

    @app.post("/leave")
    def leave() -> Response:
        _body(dict[str, Any])
        response = state(None)
        response.delete_cookie(cookies["judge"])
        return response

    return app


def _judge() -> Judge:
    return g.judge or abort(403, "You have not joined this study. Open the whole link that you were sent.")


def _body[T](kind: type[T]) -> T:
    # Another site's form cannot send this type without the browser asking us first.
    if request.mimetype != "application/json":
        abort(415)
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        abort(400, str(error))
