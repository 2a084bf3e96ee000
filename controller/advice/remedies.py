"""The smallest changes that would start a pending job now.

A probe finds candidates cheaply. Each is then carried out by the real rules, as the user who would
type it, and is suggested only if a real pass starts the job, both now and a minute later.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from rowel.controller.advice import edits, obstacles
from rowel.controller.advice.edits import Dial, Edit
from rowel.controller.advice.probe import Probe
from rowel.controller.advice.trial import Trial
from rowel.controller.scheduler.plan import Start
from rowel.controller.state import job_actions, job_updates, nodes, partitions, selection
from rowel.controller.state.transaction import Rule
from rowel.model import hostlist
from rowel.model.advice import ADMINISTRATOR, CommandLine, Remedy
from rowel.model.errors import RowelError
from rowel.model.identity import User
from rowel.model.job import MAX_PRIORITY, Job, JobState
from rowel.model.job_control import JobAction, JobFilter, Verb
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobChanges
from rowel.model.node import NodeAction, NodeChanges
from rowel.model.partition import PartitionChanges, PartitionState, Setting
from rowel.model.words import listed

_MOST = 3
_ROOT = User(0, 0, "root", "root", (0,), ("root",))


class _Step(NamedTuple):
    """An scontrol command, and the rule that it comes to."""

    words: tuple[str, ...]
    rule: Rule


class Remedies:
    """`target` names the job, or those of an array's pending tasks that are meant."""

    def __init__(self, trial: Trial, job: Job, target: JobId, asker: User) -> None:
        self._trial, self._job, self._target = trial.minding(job.id), job, target
        self._actors = {"": asker, job.user.name: job.user, ADMINISTRATOR: _ROOT}
        self._waivers = list(edits.waivers(trial.state, job, trial.now))

    def find(self) -> list[Remedy]:
        if self._job.state is JobState.SUSPENDED:
            return list(self._resumption())
        candidates = sorted(self._candidates(), key=_cost)
        tried = (self._verified(each) for each in self._while_time_lasts(candidates))
        found = list(islice(filter(None, tried), _MOST))
        return found or [*self._way_back_into_line(), *islice(self._interventions(), 1)]

    def _candidates(self) -> Iterator[list[Edit]]:
        """A job goes elsewhere only if it then gives up less than it would by staying."""
        in_place = list(self._reductions([]))
        yield from in_place
        if [] in in_place:
            return
        least = min(map(_cost, in_place), default=float("inf"))
        for switch in edits.switches(self._trial.state, self._job, self._trial.now):
            if self._trial.out_of_time():
                return
            if all(map(str.isprintable, switch.words)):
                best = min(self._reductions([switch]), key=_cost, default=None)
                if best is not None and _cost(best) < least:
                    yield [switch, *best]

    def _reductions(self, switch: list[Edit]) -> Iterator[list[Edit]]:
        """Ways to make the job fit: as it is, or else by one dial, or else by several."""
        try:
            trial = _carried_out(self._trial, self._steps(switch), _ROOT)
        except RowelError:
            return
        job = selection.named(trial.state, self._target)[0].job
        probe = Probe(trial, job.id, self._job.spec.reservation)
        if probe.slot(job):
            yield []
            return
        dials = [each for each in edits.dials(trial.state, job) if each.least < each.present]
        singly = [_turned_down(probe, job, [dial]) for dial in dials]
        yield from filter(None, singly if any(singly) else [_turned_down(probe, job, dials)])

    def _steps(self, chosen: Sequence[Edit]) -> list[_Step]:
        steps, every = [], [*self._waivers, *chosen]
        if every:
            words = ("update", f"JobId={self._target}", *chain(*(each.words for each in every)))
            rule = partial(job_updates.update, wanted=self._wanted, changes=_changes(every))
            steps.append(_Step(words, rule))
        return steps + ([self._action(Verb.RELEASE)] if self._job.hold else [])

    def _action(self, verb: Verb) -> _Step:
        rule = partial(job_actions.act, wanted=self._wanted, action=JobAction(verb))
        return _Step((verb.lower(), str(self._target)), rule)

    @property
    def _wanted(self) -> JobFilter:
        return JobFilter((self._target,))

    def _verified(
        self, chosen: Sequence[Edit], first: Sequence[_Step] = (), lead: str = ""
    ) -> Remedy | None:
        steps, trial = [*first, *self._steps(chosen)], self._trial
        if not steps or not (permitted := self._permitted(steps)):
            return None
        needs, changed = permitted
        if not (start := self._start_in(changed)):
            return None
        with suppress(RowelError):
            later = _carried_out(trial.a_little_later, steps, self._actors[needs])
            if self._start_in(later):
                return Remedy(self._effect(chosen, start, lead), _commands(steps), needs)
        return None

    def _permitted(self, steps: Sequence[_Step]) -> tuple[str, Trial] | None:
        """The first of the asker, the owner and an administrator whom the rules let do it."""
        for needs, user in self._actors.items():
            with suppress(RowelError):
                return needs, _carried_out(self._trial, steps, user)
        return None

    def _start_in(self, trial: Trial) -> Start | None:
        records = {match.job.id for match in selection.named(trial.state, self._target)}
        return next((s for s in trial.new_pass().decide().starts if s.job.id in records), None)

    def _effect(self, chosen: Sequence[Edit], start: Start, lead: str) -> str:
        phrases = [each.phrase for each in (*self._waivers, *chosen)]
        places = [each for each in phrases if each.startswith("in ")]
        rest = listed([each for each in phrases if each not in places])
        released = "once released" if self._job.hold else ""
        conditions = list(filter(None, [lead, released, *places, rest and f"with {rest}"]))
        names = [share.node for share in start.shares]
        text = f"{listed(conditions)}, {'a task' if start.job.size > 1 else 'it'} starts now"
        text += f" on {hostlist.fold(names)}"
        if any("time_limit" in each.fields for each in chosen):
            text += self._ends_before(set(names), self._trial.now + start.time_limit)
        return f"{text[0].upper()}{text[1:]}."

    def _ends_before(self, names: set[str], end: int) -> str:
        """What the shorter job makes way for."""
        trial, job = self._trial, self._job
        coming = (*obstacles.fences(trial, job, names), *obstacles.planned_ahead(trial, job, names))
        first = min((o for o in coming if o.start >= end), key=lambda o: o.start, default=None)
        if first is None:
            return ""
        return f" and ends before {'job' if first.user else first.kind} {first.name}"

    def _way_back_into_line(self) -> Iterator[Remedy]:
        """Worth saying even if the job must then wait its turn."""
        job = self._job
        if job.hold:
            steps, effect = [self._action(Verb.RELEASE)], "Once released, it waits its turn."
        elif job.dependency and job.dependency.hopeless:
            steps, effect = self._steps([]), "With no dependency, it waits its turn."
        else:
            return
        if permitted := self._permitted(steps):
            yield Remedy(effect, _commands(steps), permitted[0], starts_now=False)

    def _interventions(self) -> Iterator[Remedy]:
        """What an administrator could do, where no change to the job would help."""
        state, tries = self._trial.state, []
        for name in self._job.spec.partitions:
            if state.partitions[name].state in (PartitionState.DOWN, PartitionState.INACTIVE):
                up = PartitionChanges((Setting("State", "UP"),))
                step = _Step(
                    ("update", f"PartitionName={name}", "State=UP"),
                    partial(partitions.update, name=name, changes=up),
                )
                tries.append(partial(self._verified, [], [step], f"once partition {name} is up"))
        for outage in obstacles.outages(self._trial, obstacles.candidates(state, self._job)):
            hosts = hostlist.fold(outage.nodes)
            step = _Step(
                ("update", f"NodeName={hosts}", "State=RESUME"),
                partial(nodes.update, pattern=hosts, changes=NodeChanges(NodeAction.RESUME)),
            )
            tries.append(partial(self._verified, [], [step], f"with {hosts} back in service"))
        top = Edit((f"Priority={MAX_PRIORITY}",), {"priority": MAX_PRIORITY}, "the top priority")
        tries.append(partial(self._verified, [top]))
        return filter(None, (attempt() for attempt in tries if not self._trial.out_of_time()))

    def _resumption(self) -> Iterator[Remedy]:
        steps = [self._action(Verb.RESUME)]
        if permitted := self._permitted(steps):
            needs, changed = permitted
            if changed.state.jobs[self._job.id].state is JobState.RUNNING:
                yield Remedy("Once resumed, it runs on now.", _commands(steps), needs)

    def _while_time_lasts(self, candidates: list[list[Edit]]) -> Iterator[list[Edit]]:
        """The best is always tried."""
        yield from candidates[:1]
        yield from (each for each in candidates[1:] if not self._trial.out_of_time())


def _turned_down(probe: Probe, job: Job, dials: Sequence[Dial]) -> list[Edit]:
    """Turn the dials right down, and then each back up as far as it will go."""
    values = {dial: dial.least for dial in dials}
    if not probe.slot(_variant(job, values)):
        return []

    def variant(dial: Dial, value: int) -> Job:
        return _variant(job, values | {dial: value})

    for dial in dials:
        most = probe.greatest(dial.least, dial.present, partial(variant, dial))
        values[dial] = most if most == dial.present else max(dial.least, dial.rounded(most))
    return _edits(values)


def _edits(values: dict[Dial, int]) -> list[Edit]:
    return [edit for dial, value in values.items() for edit in dial.set_to(value)]


def _variant(job: Job, values: dict[Dial, int]) -> Job:
    return job_updates.with_fields(job, _changes(_edits(values)))


def _changes(chosen: Sequence[Edit]) -> JobChanges:
    return JobChanges.of({name: value for each in chosen for name, value in each.fields.items()})


def _cost(chosen: list[Edit]) -> float:
    return sum(each.cost for each in chosen)


def _carried_out(trial: Trial, steps: Sequence[_Step], user: User) -> Trial:
    for step in steps:
        trial, _ = trial.after(step.rule, user)
    return trial


def _commands(steps: Sequence[_Step]) -> tuple[CommandLine, ...]:
    return tuple(CommandLine(("scontrol", *step.words)) for step in steps)
