"""What Slack, Teams and a mail server receive when a subject, a schema and a reason are full of markup."""

import json
import re
import socket
import ssl

import pytest
import trustme
from apprise.plugins.slack import NotifySlack
from markdown_it import MarkdownIt

from compatgate_proxy.events.notifications.address_book import AddressBook
from compatgate_proxy.events.notifications.message import Message
from tests.support.gate import Gate, eventually
from tests.support.receivers import Chat, as_read, mail_server
from tests.support.schemas import FIRST

MARKUP = "<!channel> @here <at>all</at> [pay](http://x.example) *b* _i_ `c` :wave: www.x.example {{DATE(1)}} &lt;"
HEADERS = "x\r\nBcc: other@example.com\r\n\r\n# heading"
LINK = "https://gate.example/approvals/12ab"
MESSAGE = Message(f"Waits: {HEADERS} {MARKUP}", [f"At fee_v2: {MARKUP} 10.0.0.1", f"Why: {HEADERS}\0\u202e"], LINK)


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Slack's host is fixed in Apprise, so make sure that nothing is sent there if redirecting it should fail."""
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *arguments, **options):
        assert host == "127.0.0.1"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)
    monkeypatch.setattr(socket, "getfqdn", lambda *_: "localhost")


async def send(folder, url):
    (folder / "addresses.yaml").write_text(json.dumps({"fallback": url}))
    (address,) = AddressBook(folder / "addresses.yaml", "utf-8")
    assert await address.send(MESSAGE.made_inert()) is None


def assert_inert(text):
    assert "pay" in text
    assert re.findall(r"[<>@*`&{\[\0\u202e]|\b_|_\b|://|:wave|\.example|www\.x|10\.0\.0|^#|^Bcc", text, re.M) == []


@pytest.mark.parametrize("url", ["T1/B1/C1", "T1/B1/C1?blocks=yes", "T1/1/abc?mode=trigger"])
async def test_slack(tmp_path, chat, monkeypatch, url):
    for name in ("webhook_url", "workflow_trigger_url"):
        monkeypatch.setattr(NotifySlack, name, f"http://{chat.host}")

    await send(tmp_path, f"slack://{url}")

    post = json.dumps(chat.posts[-1][1], ensure_ascii=False)
    texts = " ".join(json.loads(text) for text in re.findall(r'"(?:text|title)": ("(?:[^"\\]|\\.)*")', post))
    assert f"\n\n{LINK}" in texts
    assert "At fee_v2" in texts
    assert_inert(texts.replace(LINK, ""))
    assert '"mrkdwn": true' not in post
    assert "icon_url" not in post


async def test_teams(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    with Chat(tls) as teams:
        await send(tmp_path, f"workflows://{teams.host}/flow/signature")

    card = teams.posts[0][1]["attachments"][0]["content"]
    title, body = (block["text"] for block in card["body"])
    assert "entities" not in card["msteams"]
    assert_inert(title + body.replace(f"[Open it in the console]({LINK})", ""))
    tags = re.findall(r"<(\w[^>]*)>", MarkdownIt().render(f"{title}\n\n{body}"))
    assert tags == ["p", "p", "p", "p", f'a href="{LINK}"']


async def test_mail(tmp_path):
    with mail_server() as mailbox:
        await send(tmp_path, mailbox.address("finance@example.com"))

    ((recipients, mail),) = mailbox.mails
    assert (recipients, mail["Bcc"], mail.get_content_type()) == (["finance@example.com"], None, "text/plain")
    assert mail.get_content().rstrip().endswith(LINK)
    assert_inert(mail["Subject"] + mail.get_content().replace(LINK, ""))


@pytest.mark.integration
def test_a_subject_and_a_reason_reach_a_mailbox_as_text(tmp_path):
    with mail_server() as mailbox:
        (tmp_path / "addresses.yaml").write_text(f"fallback: {mailbox.address('platform@example.com')}")
        with Gate(tmp_path, "--notifications", tmp_path / "addresses.yaml") as gate:
            gate.load("<!here>pay.example", FIRST)
            gate.approve(gate.send("DELETE", "/subjects/%3C!here%3Epay.example"), f"{MARKUP} {HEADERS}")
            eventually(lambda: len(mailbox.mails) == 2)

    for _, mail in mailbox.mails:
        assert as_read(mail["Subject"]).endswith(": \uff1c!here\uff1epay.example")
        assert_inert(mail["Subject"] + mail.get_content())
