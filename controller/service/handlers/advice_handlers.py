"""The calls that ask what would happen, and change nothing."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from rowel.controller.advice import estimates, explanations, impact, offers
from rowel.controller.advice.trial import Trial
from rowel.controller.service.context import Context
from rowel.controller.service.handlers import cluster_handlers, job_handlers, views
from rowel.controller.state import reservations
from rowel.controller.state.transaction import Rule
from rowel.model.advice import Impact
from rowel.model.identity import User
from rowel.model.job_control import Receipt
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobSpec
from rowel.model.reservation import Flag, ReservationChanges
from rowel.proto import advice_pb2 as pb
from rowel.proto import job_pb2, reservation_pb2
from rowel.proto.wire import from_wire, to_wire

_Change = reservation_pb2.ChangeReservationRequest
Answer = TypeVar("Answer")

# After this long a search settles for what it has, well within a command's patience.
_SEARCH_SECONDS = 2.5


async def test_job(context: Context, request: job_pb2.SubmitJobRequest, user: User) -> pb.Estimate:
    submit, _ = job_handlers.submission_rule(request)
    answer = await _ask(context, user, lambda trial: estimates.of_submission(trial, submit, user))
    return to_wire(pb.Estimate, answer)


async def explain_job(
    context: Context, request: pb.ExplainJobRequest, user: User
) -> pb.Explanation:
    question = partial(explanations.explain, job_id=from_wire(request.job, JobId), asker=user)
    return to_wire(pb.Explanation, await _ask(context, user, question))


async def list_maintenance_ahead(
    context: Context, request: pb.ExplainJobRequest, user: User
) -> pb.Obstacles:
    """It follows a submission, which it must not slow down: it would rather say nothing."""
    booked = any(Flag.MAINT in each.flags for each in context.state.reservations.values())
    if not booked or not context.turns.is_free(user.uid):
        return pb.Obstacles()
    question = partial(explanations.maintenance_ahead, job_id=from_wire(request.job, JobId))
    return to_wire(pb.Obstacles, obstacles=await _ask(context, user, question))


async def list_offers(context: Context, request: pb.ListOffersRequest, user: User) -> pb.Offers:
    wanted = JobSpec(
        partitions=tuple(request.partitions),
        account=request.account,
        submit_host=request.submit_host,
    )
    question = partial(offers.available, user=user, wanted=wanted)
    return to_wire(pb.Offers, await _ask(context, user, question))


async def try_create_reservation(context: Context, request: _Change, user: User) -> pb.Impact:
    return await _try_change(context, reservations.create, request, user)


async def try_update_reservation(context: Context, request: _Change, user: User) -> pb.Impact:
    return await _try_change(context, reservations.update, request, user)


async def try_delete_reservation(
    context: Context, request: reservation_pb2.DeleteReservationRequest, user: User
) -> pb.Impact:
    rule = partial(reservations.delete, name=request.name)
    return await _impact(context, user, request.name, rule, None)


async def _try_change(
    context: Context, change: Callable[..., Receipt | None], request: _Change, user: User
) -> pb.Impact:
    regardless = impact.regardless(from_wire(request.changes, ReservationChanges))
    forcing = to_wire(_Change, name=request.name, changes=regardless)
    rule, forced = [
        await cluster_handlers.reservation_rule(context, change, each, user)
        for each in (request, forcing)
    ]
    return await _impact(context, user, request.name, rule, forced)


async def _impact(
    context: Context, user: User, name: str, rule: Rule, forced: Rule | None
) -> pb.Impact:
    def question(trial: Trial) -> Impact:
        return impact.of_change(trial, user, name, rule, forced, views.reservation_view)

    return to_wire(pb.Impact, await _ask(context, user, question))


async def _ask(context: Context, user: User, question: Callable[[Trial], Answer]) -> Answer:
    def prepare() -> Callable[[], Answer]:
        deadline, known = time.monotonic() + _SEARCH_SECONDS, context.scheduling.whole_plan
        trial = Trial(
            context.state.copy(),
            context.clock(),
            context.presence.silent,
            time_left=lambda: deadline - time.monotonic(),
        )
        return lambda: question(trial.thinned(known))

    return await context.turns.take(user.uid, prepare)
