"""`rowel why`."""

from typing import Annotated

import msgspec
import typer

from rowel.commands import prose, reports
from rowel.commands.rowel.shared_options import Address, Conf, Json, aimed
from rowel.formatting import advice
from rowel.formatting.style import state_colour
from rowel.model.advice import Explanation, Remedy
from rowel.model.job_ids import JobId
from rowel.model.reasons import Reason

_LONGEST_NAME = 32


def why(
    context: typer.Context,
    job: Annotated[str, typer.Argument(metavar="JOB", show_default=False)],
    json: Json = False,
    config: Conf = None,
    controller: Address = None,
) -> None:
    """Say why a job waits, when it should start, and what would start it now.

    JOB may also be an array, one of its tasks, or a job that runs or has just finished.
    """
    invocation = aimed(context.obj, config, controller)
    job_id, page = JobId.parse(job), prose.Page(invocation, aimed=bool(config or controller))
    answer = invocation.client.explain(job_id)
    if json:
        remedies = [_remedy_document(page, each) for each in answer.remedies]
        reports.show_json(invocation, msgspec.structs.asdict(answer) | {"remedies": remedies})
    else:
        _show(page, answer)


def _show(page: prose.Page, answer: Explanation) -> None:
    name = answer.name[:_LONGEST_NAME] + "..." * (len(answer.name) > _LONGEST_NAME)
    page.line(
        (f"Job {answer.job}", prose.BOLD),
        (f"{name and f' ({name})'} of {answer.user} is ", None),
        (answer.state, state_colour(answer.state)),
    )
    if answer.reason != Reason.NONE:
        page.text(f"Reason: {answer.reason}", prose.DIM)
    page.gap()
    if answer.tasks:
        page.text(f"The array's tasks: {answer.tasks}.")
    page.text(answer.summary)
    if not answer.expected or answer.reason != Reason.NONE:
        page.text(advice.timing(page.style, answer))
    if answer.obstacles:
        page.heading("In its way")
        rows = [advice.obstacle_row(page.style, each) for each in answer.obstacles]
        page.table(advice.OBSTACLE_HEADERS, rows, answer.more_obstacles)
    _show_remedies(page, answer)


def _show_remedies(page: prose.Page, answer: Explanation) -> None:
    for starts_now, heading in ((True, "To start it now"), (False, "To put it back in line")):
        remedies = [each for each in answer.remedies if each.starts_now is starts_now]
        if remedies:
            page.heading(heading)
        for remedy in remedies:
            page.text(remedy.effect + (remedy.needs and f" Ask {remedy.needs} to run:"))
            page.command(*(each.words for each in remedy.commands))
    if not answer.complete:
        page.gap()
        page.text("There was no time to try every change.", prose.DIM)
    elif answer.state == "PENDING" and answer.reason != Reason.NONE and not answer.remedies:
        page.gap()
        page.text("No change that Rowel tried would start it now.", prose.DIM)


def _remedy_document(page: prose.Page, remedy: Remedy) -> dict[str, object]:
    commands = [each.words for each in remedy.commands]
    line = page.shell_line(*commands)
    return msgspec.structs.asdict(remedy) | {"commands": commands, "shell": line}
