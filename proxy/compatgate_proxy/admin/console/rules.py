"""The page that explains every rule, so that a link to one needs no internet."""

from compatgate_proxy.admin.console.request import PageRequest
from compatgate_proxy.admin.console.responses import HtmlPage
from compatgate_rules.catalog import RULES


async def list_rules(request: PageRequest) -> HtmlPage:
    return HtmlPage("rules.html", {"rules": [RULES[rule_id] for rule_id in sorted(RULES)]})
