"""What scontrol does to jobs: hold, release, requeue, suspend, update, and write their scripts."""

from collections.abc import Callable
from typing import Any

from rowel.commands.invocation import Invocation
from rowel.commands.jobs.values import DEFAULT_NICE, normal_hosts, parse_mail_types, parse_nice
from rowel.commands.listing import uid_of
from rowel.commands.refusals import Exit, refusal, refusing
from rowel.commands.scontrol.words import Pair, Session, expand, spelling
from rowel.model.durations import parse_duration, parse_time_limit
from rowel.model.errors import Cause, InvalidArgument, RowelError
from rowel.model.job import MAX_PRIORITY, UNFINISHED_STATES
from rowel.model.job_control import Failure, JobAction, JobFilter, Verb
from rowel.model.job_ids import JobId, split_job_ids
from rowel.model.job_spec import JobChanges
from rowel.model.record import replace
from rowel.model.sizes import parse_size
from rowel.model.values import parse_count_range, parse_integer, parse_yes_no, split_list

_Setter = Callable[[Invocation, str], dict[str, Any]]


def _field(name: str, parse: Callable[[str], Any] = str) -> _Setter:
    return lambda invocation, text: {name: parse(text)}


def _time(name: str) -> _Setter:
    return lambda invocation, text: {name: invocation.time(text)}


def _path(name: str) -> _Setter:
    return lambda invocation, text: {name: str(invocation.path(text))}


def _count(name: str) -> _Setter:
    return _field(name, lambda text: parse_integer(text, 1))


def _time_limit(invocation: Invocation, text: str) -> dict[str, Any]:
    if text[:1] in ("+", "-"):
        return {"time_limit_change": parse_duration(text[1:]) * (-1 if text[0] == "-" else 1)}
    return {"time_limit": parse_time_limit(text)}


def _node_counts(invocation: Invocation, text: str) -> dict[str, Any]:
    return dict(zip(("min_nodes", "max_nodes"), parse_count_range(text), strict=True))


def _cpus(invocation: Invocation, text: str) -> dict[str, Any]:
    return {"tasks": parse_integer(text, 1), "cpus_per_task": 0}


KEYS: dict[str, _Setter] = {
    "JobN|ame": _field("name"),
    "Na|me": _field("name"),
    "Com|ment": _field("comment"),
    "Adm|inComment": _field("admin_comment"),
    "Acc|ount": _field("account"),
    "Q|OS": _field("qos"),
    "WC|Key": _field("wckey"),
    "MailU|ser": _field("mail_user"),
    "MailT|ype": _field("mail_types", parse_mail_types),
    "Par|tition": _field("partitions", split_list),
    "Res|ervationName": _field("reservation"),
    "Dep|endency": _field("dependency"),
    "Pri|ority": _field("priority", lambda text: parse_integer(text, 0, MAX_PRIORITY)),
    "Ni|ce": _field("nice", parse_nice),
    "Requ|eue": _field("requeue", parse_yes_no),
    "Arr|ayTaskThrottle": _field("array_throttle", parse_integer),
    "Time|Limit": _time_limit,
    "TimeM|in": _field("time_min", parse_duration),
    "Sta|rtTime": _time("begin"),
    "El|igibleTime": _time("begin"),
    "En|dTime": _time("end_time"),
    "Dea|dline": _time("deadline"),
    "NumN|odes": _node_counts,
    "ReqNodes": _node_counts,
    "NumT|asks": _count("tasks"),
    "ReqP|rocs": _count("tasks"),
    "NumC|PUs": _cpus,
    "CPUsP|erTask": _count("cpus_per_task"),
    "Tas|ksPerNode": _count("tasks_per_node"),
    "MinC|PUsNode": _count("min_cpus"),
    "MinMemoryN|ode": _field("memory_per_node", parse_size),
    "MinMemoryC|PU": _field("memory_per_cpu", parse_size),
    "MinT|mpDiskNode": _field("tmp_disk", parse_size),
    "ReqS|ockets": _count("sockets_per_node"),
    "ReqC|ores": _count("cores_per_socket"),
    "ReqT|hreads": _count("threads_per_core"),
    "ReqNodeL|ist": _field("required_nodes", normal_hosts),
    "Exc|NodeList": _field("excluded_nodes", normal_hosts),
    "F|eatures": _field("features"),
    "Pre|fer": _field("prefer"),
    "Con|tiguous": _field("contiguous", parse_yes_no),
    "Ov|erSubscribe": _field("oversubscribe", parse_yes_no),
    "Sh|ared": _field("oversubscribe", parse_yes_no),
    "Gr|es": _field("gres"),
    "L|icenses": _field("licenses"),
    "Wo|rkDir": _path("work_dir"),
    "StdO|ut": _field("stdout"),
    "StdE|rr": _field("stderr"),
    "StdI|n": _field("stdin"),
}
_SELECTORS = ("Job|Id", "U|serId")
_HOLDS = (Verb.HOLD, Verb.USER_HOLD, Verb.RELEASE)


def control(verb: Verb, session: Session, words: list[str]) -> int:
    invocation = session.invocation
    states: tuple[str, ...] = ()
    if verb is Verb.REQUEUE_HOLD and words[0].lower() in ("state=specialexit", "state=se"):
        verb, words = Verb.SPECIAL_EXIT, words[1:]
    if (
        words
        and words[0].lower() == "incomplete"
        and verb not in (*_HOLDS, Verb.SUSPEND, Verb.RESUME)
    ):
        states, words = ("RUNNING", "SUSPENDED"), words[1:]
    if not words:
        raise Exit("scontrol: error: no job is given")
    failures: list[Failure] = []
    for word in words:
        pair = Pair.parse(word)
        with refusing("slurm_suspend error:{}"):
            if pair.value is not None and expand(pair.key, ("JobN|ame", "N|ame")):
                wanted, invalid = _named(invocation, pair.value, ())
            elif pair.value is not None and expand(pair.key, _SELECTORS[:1]):
                wanted, invalid = _listed(pair.value)
            else:
                wanted, invalid = _listed(word)
            failures += invalid
            if wanted.ids:
                failures += invocation.client.control_jobs(
                    replace(wanted, states=states), JobAction(verb)
                ).failures
    return _report(session, failures, "slurm_suspend error:" if verb in _HOLDS else "")


def update(session: Session, pairs: list[Pair]) -> int:
    invocation = session.invocation
    values: dict[str, Any] = {}
    chosen: dict[str, str] = {}
    for pair in pairs:
        key = expand(pair.key, [*_SELECTORS, *KEYS])
        text = DEFAULT_NICE if pair.value is None and key == "Ni|ce" else pair.value
        if text is None or (pair.sign and key != "Time|Limit"):
            raise Exit(f"Invalid input: {pair.word}", "Request aborted")
        if key is None:
            raise Exit(f"Update of this parameter is not supported: {pair.word}", "Request aborted")
        if key in _SELECTORS:
            chosen[spelling(key)] = text
            continue
        try:
            values |= KEYS[key](invocation, pair.sign + text)
        except InvalidArgument as error:
            raise refusal(error, _complaint(spelling(key), text, error)) from None

    name = "" if "JobId" in chosen else values.pop("name", "")
    if not values:
        raise Exit("No changes specified")
    uid = uid_of(chosen.get("UserId", ""))
    if uid is None and "UserId" in chosen:
        raise Exit(f"Invalid UserID: {chosen['UserId']}")
    uids = () if uid is None else (uid,)
    with refusing("slurm_update error: {}"):
        wanted, failures = (
            _listed(chosen["JobId"]) if "JobId" in chosen else _named(invocation, name, uids)
        )
        if wanted.ids:
            failures += invocation.client.update_jobs(
                replace(wanted, uids=uids), JobChanges.of(values)
            ).failures
    return _report(session, failures)


def write(session: Session, words: list[str]) -> None:
    invocation = session.invocation
    if not expand(words[0], ["batch|_script"]):
        if expand(words[0], ["conf|ig"]):
            raise Exit("scontrol: error: write config is not supported by Rowel")
        raise Exit(f"invalid write argument:{words[0]}")
    with refusing("job script retrieval failed: {}"):
        job_id = JobId.parse(words[1])
        script = invocation.client.script(job_id)
    name = words[2] if len(words) > 2 else f"slurm-{job_id}.sh"
    if name == "-":
        invocation.write(script)
        return
    try:
        invocation.path(name).write_bytes(script)
    except OSError as error:
        raise Exit(f"failed to open file `{name}`: {error.strerror}") from None
    invocation.say(f"batch script for job {job_id} written to {name}")


def _complaint(key: str, text: str, error: RowelError) -> str:
    if error.cause is Cause.INVALID_TIME:
        return "No changes specified"
    return f"scontrol: error: Invalid {key} value" + ("" if key.startswith("Time") else f": {text}")


def _listed(text: str) -> tuple[JobFilter, list[Failure]]:
    ids, failures = [], []
    for item in split_job_ids(text) or [text]:
        try:
            ids.append(JobId.parse(item))
        except RowelError as error:
            failures.append(Failure(item, Cause.INVALID_JOB_ID.name, error.detail))
    return JobFilter(tuple(ids)), failures


def _named(
    invocation: Invocation, name: str, uids: tuple[int, ...]
) -> tuple[JobFilter, list[Failure]]:
    wanted = JobFilter(names=(name,), uids=uids, states=UNFINISHED_STATES)
    chunks = invocation.client.list_jobs(wanted, ["array_id"], include_hidden=True)
    ids = tuple(map(JobId, sorted({job_id for chunk in chunks for job_id in chunk.array_id})))
    unknown = Failure(name, Cause.INVALID_JOB_ID.name, f"no job is called {name}")
    return JobFilter(ids, names=(name,)), [] if ids else [unknown]


def _report(session: Session, failures: list[Failure], closing: str = "") -> int:
    for failure in () if session.quiet else failures:
        closings = [closing + failure.slurm_text] if closing else []
        session.invocation.complain(f"{failure.slurm_text} for job {failure.job}", *closings)
        session.invocation.hint(failure.detail if failure.known_cause.value else "")
    return int(bool(failures))
