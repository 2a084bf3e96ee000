"""Associations in the order of their tree, with how each has used its share."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from math import inf

from rowel.model.associations import ROOT, Account, Associations, Member, lineage


@dataclass
class Branch:
    """An account, or with a member that user's place under it."""

    account: Account
    member: Member | None
    id: int
    shares: int
    usage: int  # CPU-seconds
    depth: int = 0
    children: list["Branch"] = field(default_factory=list)
    # Its part of what it and its siblings have, and of what they have used.
    share_part: float = 0.0
    usage_part: float = 1.0
    fair_share: float | None = None

    @property
    def level(self) -> float:
        """Over one if it has used less than its share."""
        if not self.usage_part:
            return inf if self.shares else 0.0
        return self.share_part / self.usage_part


def branches(associations: Associations) -> list[Branch]:
    """Each account is followed by its users, and then by the accounts under it."""
    accounts = {each.name: each for each in associations.accounts}
    used: Counter[tuple[str, int | None]] = Counter()
    for each in associations.consumption:
        account = each.account if each.account in accounts else ROOT
        used[account, each.uid] += each.cpu_seconds
        used.update({(name, None): each.cpu_seconds for name in lineage(accounts, account)})
    under: dict[str, list[Branch]] = defaultdict(list)
    for member in sorted(associations.members, key=lambda member: member.name):
        for own in member.associations:
            usage = used[own.account, member.uid]
            under[own.account].append(
                Branch(accounts[own.account], member, own.id, own.shares, usage)
            )
    for name, each_account in sorted(accounts.items()):
        branch = Branch(each_account, None, each_account.id, each_account.shares, used[name, None])
        branch.children = under[name]
        under[each_account.parent].append(branch)
    listed = list(_walk(under[""][0]))
    _rank(listed[0], sum(branch.member is not None for branch in listed))
    return listed


def _walk(root: Branch) -> Iterator[Branch]:
    waiting = [root]
    while waiting:
        yield (parent := waiting.pop())
        shares = sum(child.shares for child in parent.children)
        for child in parent.children:
            child.depth = parent.depth + 1
            child.share_part = child.shares / shares if shares else 0.0
            child.usage_part = child.usage / parent.usage if parent.usage else 0.0
        waiting += reversed(parent.children)


def _rank(root: Branch, users: int) -> None:
    """Fair Tree: all users of a branch come before those of a sibling that has used more of its
    share. Branches that tie are ranked together.
    """
    rank, waiting = users, [[root]]
    while waiting:
        tied = waiting.pop()
        leaves = [branch for branch in tied if branch.member]
        for leaf in leaves:
            leaf.fair_share = rank / users
        rank -= len(leaves)
        children = sorted((c for each in tied for c in each.children), key=lambda c: c.level)
        waiting += (list(group) for _, group in groupby(children, lambda child: child.level))
