"""The calls that ask what would happen, and change nothing."""

import time
from collections.abc import Callable
from typing import TypeVar

from rowel.controller.advice import estimates
from rowel.controller.advice.trial import Trial
from rowel.controller.service import job_handlers
from rowel.controller.service.context import Context
from rowel.model.identity import User
from rowel.proto import advice_pb2 as pb
from rowel.proto import job_pb2
from rowel.proto.wire import to_wire

Answer = TypeVar("Answer")

# After this long a search settles for what it has, well within a command's patience.
_SEARCH_SECONDS = 2.5


async def test_job(context: Context, request: job_pb2.SubmitJobRequest, user: User) -> pb.Estimate:
    submit, _ = job_handlers.submission_rule(request)
    answer = await _ask(context, user, lambda trial: estimates.of_submission(trial, submit, user))
    return to_wire(pb.Estimate, answer)


async def _ask(context: Context, user: User, question: Callable[[Trial], Answer]) -> Answer:
    def prepare() -> Callable[[], Answer]:
        deadline, known = time.monotonic() + _SEARCH_SECONDS, context.scheduling.whole_plan
        trial = Trial(
            context.state.fork(),
            context.clock(),
            context.presence.silent,
            out_of_time=lambda: time.monotonic() > deadline,
        )
        return lambda: question(trial.thinned(known))

    return await context.turns.take(user.uid, prepare)
