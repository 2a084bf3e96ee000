from rowel.formatting.association_tree import branches
from rowel.model.associations import (
    ROOT_ACCOUNT,
    Account,
    Association,
    Associations,
    Consumption,
    Member,
)


def test_users_are_ranked_by_their_accounts_first():
    """Bob has used nothing, but his account has used more than its share."""
    accounts = (ROOT_ACCOUNT, Account("large", 3, "root", shares=3), Account("small", 4, "root"))
    places = {"alice": "small", "bob": "small", "carol": "large", "dan": "large"}
    members = tuple(
        Member(name, uid, account, (Association(account, 5 + uid),))
        for uid, (name, account) in enumerate(places.items())
    )
    used = (
        Consumption("small", 0, 400),
        Consumption("large", 2, 300),
        Consumption("large", 3, 300),
    )
    tree = branches(Associations("testbed", accounts, members, used))
    assert [(b.depth, b.usage, b.share_part, b.usage_part, b.fair_share) for b in tree[1:]] == [
        (1, 600, 0.75, 0.6, None),
        (2, 300, 0.5, 0.5, 1.0),
        (2, 300, 0.5, 0.5, 1.0),
        (1, 400, 0.25, 0.4, None),
        (2, 400, 0.5, 1.0, 0.25),
        (2, 0, 0.5, 0.0, 0.5),
    ]
