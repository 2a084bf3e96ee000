"""What a job waits for among other jobs: `afterok:12:13,singleton`."""

import re
from enum import StrEnum

from rowel.model.errors import Cause, InvalidArgument
from rowel.model.record import Record

_TARGET = re.compile(r"([0-9]{1,10})(?:_([0-9]{1,10}|\*))?(?:\+([0-9]{1,7}))?")
_SHOWN_STATUS = re.compile(r"\((?:unfulfilled|failed)\)(?![^,?])")


class Kind(StrEnum):
    AFTER = "after"
    AFTER_ANY = "afterany"
    AFTER_OK = "afterok"
    AFTER_NOT_OK = "afternotok"
    AFTER_CORRESPONDING = "aftercorr"
    SINGLETON = "singleton"


# With no burst buffer to stage out, the end of the job is all there is to wait for.
_KINDS = {kind.value: kind for kind in Kind} | {"afterburstbuffer": Kind.AFTER_ANY}


class Condition(Record, frozen=True):
    kind: Kind
    job: int = 0
    task: int | None = None
    whole_array: bool = False
    minutes: int = 0
    failed: bool = False

    def __str__(self) -> str:
        text = str(self.kind)
        if self.kind is not Kind.SINGLETON:
            task = "_*" if self.whole_array else "" if self.task is None else f"_{self.task}"
            text += f":{self.job}{task}" + (f"+{self.minutes}" if self.minutes else "")
        return f"{text}({'failed' if self.failed else 'unfulfilled'})"


class Dependency(Record, frozen=True):
    """The conditions that are not met yet."""

    conditions: tuple[Condition, ...]
    any_one: bool = False

    @property
    def hopeless(self) -> bool:
        return (all if self.any_one else any)(condition.failed for condition in self.conditions)

    def __str__(self) -> str:
        return ("?" if self.any_one else ",").join(map(str, self.conditions))


def parse_dependency(text: str) -> Dependency | None:
    if text in ("", "0"):
        return None
    if "," in text and "?" in text:
        raise _invalid(text, "it mixes ',' and '?'")
    conditions: list[Condition] = []
    for item in re.split("[,?]", _SHOWN_STATUS.sub("", text)):
        word, *targets = item.split(":")
        if not targets and word[:1].isdigit():
            word, targets = Kind.AFTER_ANY, [word]
        kind = _KINDS.get(word.lower())
        if kind is None:
            raise _invalid(text, f"{word!r} is not one of {', '.join(Kind)}")
        if bool(targets) == (kind is Kind.SINGLETON):
            raise _invalid(text, f"{kind} takes {'no' if targets else 'a'} job id")
        conditions += [_condition(kind, target, text) for target in targets] or [Condition(kind)]
    return Dependency(tuple(dict.fromkeys(conditions)), any_one="?" in text)


def _condition(kind: Kind, target: str, text: str) -> Condition:
    match = _TARGET.fullmatch(target)
    if not match or not int(match[1]):
        raise _invalid(text, f"{target!r} is not a job id")
    if match[3] and kind is not Kind.AFTER:
        raise _invalid(text, f"{kind} takes no delay")
    task = None if match[2] in (None, "*") else int(match[2])
    return Condition(kind, int(match[1]), task, match[2] == "*", minutes=int(match[3] or 0))


def _invalid(text: str, why: str) -> InvalidArgument:
    return InvalidArgument(f"invalid dependency {text!r}: {why}", Cause.DEPENDENCY)
