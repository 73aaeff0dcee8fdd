"""A real OpenID Connect provider on loopback, `oidc-provider` from npm, and signing in there with a browser."""

import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tests.support.downloads import cached, download
from tests.support.gate import Gate
from tests.support.postgres import free_port

CLIENT_SECRET = "the client's secret: 100% +/="
_VERSION = "9.16.1"


class User(NamedTuple):
    """An account. Under the name NAME, its `sub` is `id-of-NAME`, and the gate records it as `oidc:NAME`."""

    groups: Sequence[str] = ()
    claims: Mapping[str, Any] = {}
    """Further claims, or other values for the usual ones."""
    id_token: Mapping[str, Any] | None = None
    """Claims to overwrite in the ID token, which is then signed again."""
    signs_with_another_key: bool = False


class Provider(NamedTuple):
    issuer: str
    console_url: str
    """The one address to which the provider sends people back."""

    def gate(self, folder: Path, grants: Sequence[str], *arguments: Any, **options: Any) -> Gate:
        """Make a gate whose console is at `console_url`. Later arguments override the ones given here."""
        addresses = ("--admin-listen", self.console_url.removeprefix("http://"), "--public-url", self.console_url)
        sign_in_options = ("--oidc-issuer", self.issuer, *(f"--oidc-grant={grant}" for grant in grants))
        options = {"COMPATGATE_OIDC_CLIENT_SECRET": CLIENT_SECRET, **options}
        return Gate(folder, *addresses, *sign_in_options, *arguments, **options)


@contextmanager
def oidc_provider(users: Mapping[str, User]) -> Iterator[Provider]:
    def install(folder: Path) -> None:
        options = ("--prefix", ".", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund")
        download(folder, "npm", "install", *options, f"oidc-provider@{_VERSION}")

    console_url = f"http://127.0.0.1:{free_port()}"
    settings = {
        "packages": str(cached(f"oidc-provider-{_VERSION}", install)),
        "client": {
            "client_id": "compatgate",
            "client_secret": CLIENT_SECRET,
            "redirect_uris": [f"{console_url}/sign-in/callback"],
        },
        "users": {
            name: user._asdict() | {"claims": {"preferred_username": name, "groups": user.groups, **user.claims}}
            for name, user in users.items()
        },
    }
    command = ["node", Path(__file__).with_name("oidc_provider.mjs")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            with process.stdin:
                json.dump(settings, process.stdin)
            issuer = next((line.strip() for line in process.stdout if line.startswith("http://")), None)
            assert issuer, "the provider did not start"
            yield Provider(issuer, console_url)
        finally:
            process.kill()


def go_to_provider(page: Any) -> None:
    """Go from the sign-in page, or from the page that a rejection links to, to the provider's login page."""
    if (offer := page.get_by_role("link", name="Sign in", exact=True)).count():
        offer.click()
    page.get_by_role("link", name="Sign in with your company account").click()
    page.get_by_label("User").wait_for()


def log_in(page: Any, user: str) -> None:
    """Fill in the provider's login page, and wait for the console's answer."""
    page.get_by_label("User").fill(user)
    with page.expect_navigation():
        page.get_by_role("button", name="Continue").click()


def sign_in(page: Any, user: str) -> None:
    """Sign in from a page that offers it. The provider remembers a browser, so give each user a page of their own."""
    go_to_provider(page)
    log_in(page, user)
