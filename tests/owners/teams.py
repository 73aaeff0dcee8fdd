"""A policy with owners, and a token for each team."""

import re
from urllib.parse import urlencode

from tests.support.gate import Client, fresh
from tests.support.schemas import FIRST, fee, order

POLICY = """
defaults:
  actions: {consumers: approve, major: approve}
subjects:
  - match: "shop.*"
    owner: shop
  - match: "*.read.*"
    consumers:
      - {id: margin, owner: finance, reads: [fee]}
      - {id: search, owner: growth, reads: [id]}
  - match: "shop.sourced.*"
    require: {sources: [{name: warehouse}]}
  - match: "shop.strict.*"
    actions: {consumers: reject}
  - match: "shop.full.*"
    compatibility: FULL
    actions: {incompatible: approve}
  - match: "growth.*"
    owner: growth
  - match: ":*:"
    owner: shop
"""
RENAMED = order(fee() | {"name": "charge", "aliases": ["fee"]}, declares="2.0.0")


def hold(gate, prefix="shop.read", schema=RENAMED):
    """Have a rename held on a new subject, and return the subject and the gate's answer."""
    subject = gate.load(fresh(prefix), FIRST)
    held = gate.register(subject, schema)
    assert held.verdict[:2] == (409, "hold"), held.body
    return subject, held


def approval_of(gate, held):
    return gate.admin.get(f"/api/v1/approvals/{held.approval}")


def sign_offs(gate, held):
    return {sign_off["team"]: sign_off["status"] for sign_off in approval_of(gate, held)["sign_offs"]}


class Member(Client):
    """The holder of a new token, who uses the admin API and the console."""

    def __init__(self, gate, name, *teams, role="approver"):
        options = [word for team in teams for word in ("--team", team)]
        self.token = gate.cli("tokens", "create", name, "--role", role, *options).stdout.strip()
        super().__init__(gate.admin.url, {"Authorization": f"Bearer {self.token}"})

    def rule(self, verb, held, reason="agreed", **keys):
        return self.send("POST", f"/api/v1/approvals/{held.approval}/{verb}", {"reason": reason, **keys})

    def page(self, held):
        return self.send("GET", f"/approvals/{held.approval}").body.decode()

    def submit(self, page, ruling, reason="agreed"):
        """Send the form of an approval's page as a browser would, however old the page is."""
        action, form = re.search(r'action="(/approvals/\w+)">(.*?)</form>', page, re.DOTALL).groups()
        values = dict(re.findall(r'type="hidden" name="(\w+)" value="(\w*)"', form))
        body = urlencode(values | {"ruling": ruling, "reason": reason}).encode()
        return self.send("POST", action, body, {"Content-Type": "application/x-www-form-urlencoded"})


class Teams:
    def __init__(self, gate):
        self.shop = Member(gate, "shop-lead", "shop")
        self.finance = Member(gate, "finance-lead", "finance")
        self.finance_deputy = Member(gate, "finance-deputy", "finance")
        self.growth = Member(gate, "growth-lead", "growth")
        self.platform = Member(gate, "platform-lead")
        self.platform_deputy = Member(gate, "platform-deputy")
