"""The laws of repair, on random histories from fixed seeds."""

from collections import Counter
from random import Random

import pytest

from tests.rules import repair_laws

LAWS = [
    repair_laws.avro_is_repaired_soundly,
    repair_laws.odd_avro_is_repaired_or_refused,
    repair_laws.json_is_repaired_soundly,
    repair_laws.odd_json_is_repaired_or_refused,
]


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(
    "seeds",
    [pytest.param(range(20), id="few"), pytest.param(range(1000, 1120), id="many", marks=pytest.mark.integration)],
)
def test_the_law_holds(law, seeds):
    outcomes = Counter(repair_laws.outcome(law(Random(seed))) for seed in seeds)

    assert outcomes["repaired"] >= len(seeds) / 10, outcomes
