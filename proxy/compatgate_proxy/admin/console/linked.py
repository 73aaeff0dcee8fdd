"""The page that the link in a rejection opens for someone who has not signed in."""

from collections.abc import Mapping

from compatgate_proxy.admin.api.approvals import ApprovalParams
from compatgate_proxy.admin.api.decisions import DecisionParams
from compatgate_proxy.admin.api.params import parse_params
from compatgate_proxy.admin.console.responses import HtmlPage
from compatgate_proxy.service.access import links
from compatgate_proxy.service.access.links import LinkedRequest
from compatgate_proxy.service.services import Services


async def show_decision(services: Services, path_values: Mapping[str, str], key: str) -> HtmlPage | None:
    return _page(await links.open_decision(services, parse_params(DecisionParams, dict(path_values)).id, key))


async def show_approval(services: Services, path_values: Mapping[str, str], key: str) -> HtmlPage | None:
    return _page(await links.open_approval(services, parse_params(ApprovalParams, dict(path_values)).id, key))


def _page(linked: LinkedRequest | None) -> HtmlPage | None:
    return HtmlPage("linked.html", {"linked": linked}) if linked else None
