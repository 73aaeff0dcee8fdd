"""Legal but odd YAML in a policy."""

import pytest

from compatgate_rules import Policy, PolicyError


@pytest.mark.filterwarnings("error")
def test_an_anchor_may_be_defined_again() -> None:
    policy = Policy.from_yaml("subjects: [{match: &a x}, {match: &a y}, {match: *a}]")

    assert policy == Policy.from_yaml("subjects: [{match: x}, {match: y}, {match: y}]")


def test_merges_of_nothing_cannot_multiply_without_end() -> None:
    merges = ", ".join(f"&m{n + 1} {{<<: [*m{n}, *m{n}]}}" for n in range(60))

    with pytest.raises(PolicyError, match="aliases expand to more than"):
        Policy.from_yaml(f"subjects: [&m0 {{}}, {merges}]")
