"""sacctmgr's words: names, `where` conditions and `set` values, all of which may be shortened."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from rowel.commands.refusals import Exit
from rowel.model.associations import NORMAL_QOS
from rowel.model.values import split_list, unique

# Each spelling, and the key that it stands for. A shortened word means the first that begins so.
_KEYS = {
    "accounts": "account",
    "acct": "account",
    "adminlevel": "adminlevel",
    "clusters": "cluster",
    "defaultaccount": "defaultaccount",
    "description": "description",
    "format": "format",
    "fairshare": "fairshare",
    "shares": "fairshare",
    "names": "name",
    "organization": "organization",
    "parent": "parent",
    "parentname": "parent",
    "users": "user",
}
_SWITCHES = {"where": 5, "set": 3, "withassoc": 5, "tree": 4}  # and the fewest letters of each
_LACKING = ("withcoord", "withdeleted", "withrawqos", "withsubaccounts", "onlydefaults", "wopinfo")
_QOS_KEYS = ("qos", "qoslevel", "defaultqos")
_LISTS = ("account", "cluster", "format", "name", "user")


@dataclass
class Words:
    conditions: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    switches: set[str] = field(default_factory=set)

    @classmethod
    def read(cls, words: Sequence[str], entity: str) -> "Words":
        """A bare word or `name=` is filed under the entity's own key."""
        found = cls()
        into = found.conditions
        for word in words:
            if switch := _switch(word):
                found.switches.add(switch)
                into = {"where": found.conditions, "set": found.settings}.get(switch, into)
                continue
            name, equals, value = word.partition("=")
            if name.lower().removesuffix("+") in _QOS_KEYS and value.lower() == NORMAL_QOS:
                continue  # every association has it
            key = expanded(name, _KEYS) if equals else "name"
            if key is None or word.lower() in _LACKING:
                raise unsupported(name)
            key, value = _KEYS.get(key, key), (value if equals else word).strip("\"'")
            key = entity if key == "name" else key
            into[key] = f"{into[key]},{value}" if key in into and key in _LISTS else value
        return found

    def names(self, key: str) -> tuple[str, ...]:
        """Only users' names keep their capitals."""
        text = self.conditions.get(key, "")
        return unique(name.strip() for name in split_list(text if key == "user" else text.lower()))

    def allows(self, key: str, value: str) -> bool:
        return key not in self.conditions or value in self.names(key)

    def check(self, conditions: Collection[str], settings: Collection[str] = ()) -> None:
        for given, known in ((self.conditions, conditions), (self.settings, settings)):
            for key, value in given.items():
                if key not in known:
                    raise Exit(f" Unknown option: {key}={value}")


def expanded(word: str, choices: Iterable[str]) -> str | None:
    return next((each for each in choices if word and each.startswith(word.lower())), None)


def unsupported(what: str) -> Exit:
    return Exit(f"sacctmgr: error: {what} is unknown, or is not supported by Rowel")


def _switch(word: str) -> str | None:
    found = (name for name, least in _SWITCHES.items() if len(word) >= least)
    return "withassoc" if word.lower().startswith("withassoc") else expanded(word, found)
