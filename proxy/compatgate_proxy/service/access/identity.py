"""Who someone is, by the claims of the identity provider."""

from collections.abc import Mapping
from typing import NamedTuple

from compatgate_rules.text.wording import printable

_NAME_PREFIX = "oidc:"
"""No token's name has a colon, so the ledger never shows a person under the name of a token."""
_MAX_NAME_LENGTH = 200
"""The registry port cuts a principal at this length too."""


class Identity(NamedTuple):
    name: str
    principals: list[str]
    """Every name by which the registry may know this person."""
    groups: list[str]


def identity_from(claims: Mapping[str, object], groups_claim: str) -> Identity:
    texts = {claim: value for claim, value in claims.items() if isinstance(value, str) and value}
    names = {claim: printable(value[:_MAX_NAME_LENGTH]) for claim, value in texts.items()}
    known_as = [names[claim] for claim in ("sub", "preferred_username", "upn", "email") if claim in names]
    # Anyone can give an address that is not theirs, and must not go on record under it.
    email = names.get("email") if claims.get("email_verified") in (True, "true") else None
    name = names.get("preferred_username") or email or names["sub"]
    principals = sorted({*known_as, *map(str.lower, known_as)})
    return Identity(_NAME_PREFIX + name, principals, groups_in(claims, groups_claim) or [])


def groups_in(claims: Mapping[str, object], groups_claim: str) -> list[str] | None:
    """Read the claim of this name, or else follow its dots into nested claims. Return None if there is none."""
    value = claims.get(groups_claim)
    if value is None:
        value = claims
        for step in groups_claim.split("."):
            value = value.get(step) if isinstance(value, Mapping) else None
    if isinstance(value, str):
        return [value]
    return [group for group in value if isinstance(group, str)] if isinstance(value, list) else None
