"""The pure core, asked for advice, and typed at with the real commands."""

import io
from functools import partial

from rowel.commands.invocation import Invocation
from rowel.commands.launcher import command_named
from rowel.controller.advice import explanations, impact, offers
from rowel.controller.advice.trial import Trial
from rowel.controller.service.handlers.views import reservation_view
from rowel.controller.state import (
    job_actions,
    job_updates,
    nodes,
    partitions,
    reservations,
    submission,
)
from rowel.model.advice import ADMINISTRATOR
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobSpec

from support.core import _DIRECTORY, ALICE, ROOT, Core, _reservation_changes


class Advised(Core):
    def trial(self):
        return Trial(self.state.copy(), self.now, frozenset(self.silent))

    def why(self, job, user=ALICE):
        return explanations.explain(self.trial(), JobId.parse(str(job)), user)

    def avail(self, user=ALICE, **wanted):
        return offers.available(self.trial(), user, JobSpec(**wanted)).offers

    def rules(self, verb, name, **fields):
        """A change to a reservation, and the same regardless of what is in its way."""
        if verb == "delete":
            return partial(reservations.delete, name=name), None
        change, changes = getattr(reservations, verb), _reservation_changes(**fields)
        return tuple(
            partial(change, name=name, changes=each, known=_DIRECTORY)
            for each in (changes, impact.regardless(changes))
        )

    def dry_run(self, verb, name, user=ROOT, **fields):
        rules = self.rules(verb, name, **fields)
        return impact.of_change(self.trial(), user, name, *rules, reservation_view)

    def type(self, words, user=ALICE):
        """Run a command that must succeed, and return what it prints."""
        out, err = io.BytesIO(), io.BytesIO()
        streams = io.BytesIO(), out, err
        invocation = Invocation(
            words[0], words[1:], {"TZ": "UTC"}, "/", *streams, user.uid, clock=lambda: self.now
        )
        invocation.client = _Client(self, user)
        assert command_named(words[0]).main(invocation) == 0, (words, err.getvalue())
        return out.getvalue().decode()

    def follow(self, remedy, user=ALICE):
        for command in remedy.commands:
            self.type(command.words, ROOT if remedy.needs == ADMINISTRATOR else user)


class _Client:
    def __init__(self, core, user):
        self._do = lambda rule, **arguments: core.do(partial(rule, **arguments), user)

    def submit(self, spec, script, payload):
        return self._do(submission.submit, spec=spec)

    def control_jobs(self, wanted, action):
        return self._do(job_actions.act, wanted=wanted, action=action)

    def update_jobs(self, wanted, changes):
        return self._do(job_updates.update, wanted=wanted, changes=changes)

    def update_nodes(self, pattern, changes):
        self._do(nodes.update, pattern=pattern, changes=changes)

    def update_partition(self, name, changes):
        self._do(partitions.update, name=name, changes=changes)
