"""The advice in a finding is for a `.proto` file, whichever direction or policy it comes from."""

import re
from datetime import date

import pytest

from compatgate_rules import Policy, check
from tests.protobuf.verdict_table import ROWS, p3

JSON_ADVICE = re.compile(r'"[\w-]+": |\b(null|namespace|union)\b(?!-)|"aliases"|[Aa]vro')
STRICT = """defaults:
  declare: always
  actions: {major: reject}
  require: {documentation: true, owner: true, units: true}
"""


def findings(old, new, level, policy):
    return check(new, [old], type="PROTOBUF", compatibility=level, policy=policy, today=date(2027, 1, 1)).findings


@pytest.mark.parametrize("level", ["NONE", "FULL"])
def test_no_finding_speaks_of_json_or_avro(level):
    policy = Policy.from_yaml(STRICT)

    found = [finding for row in ROWS for finding in findings(row.old, row.new, level, policy)]

    assert len({finding.rule for finding in found}) > 20
    texts = {text for finding in found for text in (finding.message, finding.fix)}
    assert sorted(filter(JSON_ADVICE.search, texts)) == []


def test_a_new_message_under_forward_is_sent_to_a_subject_of_its_own():
    [finding] = findings(p3(""), p3("", "message Refund {}"), "FORWARD", Policy.from_yaml("defaults: {declare: never}"))

    assert "a file and a subject of its own" in finding.fix
