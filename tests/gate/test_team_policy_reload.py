"""A policy with teams' files is reloaded whole or not at all."""

import asyncio

import pytest

from compatgate_proxy import live_policy
from compatgate_proxy.metrics import Metrics
from tests.support.gate import Gate, eventually
from tests.support.schemas import BROKEN, FIRST, PATCHED

ROOT = "subjects:\n  - {match: 'pay.*', include: pay.yaml, may_loosen: mode}\n"
STRICT = "defaults: {actions: {patch: reject}}\n"


@pytest.mark.integration
def test_reload_follows_every_file_and_is_all_or_nothing(tmp_path):
    def wait_for(event, count):
        eventually(lambda: len(gate.log(event)) == count)
        return gate.log(event)[-1]

    (tmp_path / "pay.yaml").write_text("defaults: {mode: observe}")
    with Gate(tmp_path, policy=ROOT + "defaults: {actions: {weaken: allow}}\n") as gate:
        for subject in ("pay.cards", "shop"):
            gate.load(subject, FIRST)
        # An alias among the team's subjects does not bring another subject under the team's mode.
        assert gate.send("PUT", "/config/pay.alias", {"alias": "shop"}).status == 200
        assert gate.register("pay.alias", BROKEN).verdict[:2] == (409, "reject")

        gate.policy_file.write_text(ROOT + "  - {match: shop, include: shop.yaml}\n")
        (tmp_path / "pay.yaml").write_text(STRICT)
        assert "policy.yaml: line 3: cannot include" in wait_for("policy not reloaded", 1)["error"]
        assert gate.register("pay.cards", PATCHED).status == 200

        # This is long enough to be parsed in a worker.
        (tmp_path / "shop.yaml").write_text(STRICT + "#" * 20_000)
        wait_for("policy reloaded", 1)
        assert gate.register("shop", PATCHED).status == 409

        (tmp_path / "shop.yaml").write_text("defaults: {mode: observe}")
        assert "shop.yaml: line 1: defaults.mode" in wait_for("policy not reloaded", 2)["error"]
        assert (gate.register("shop", PATCHED).status, gate.metric("compatgate_policy_valid")) == (409, 0)


def test_files_that_change_while_they_are_parsed_are_not_put_in_force(tmp_path, monkeypatch):
    for name in ("_POLL_SECONDS", "_CONFIRM_SEVERAL_AFTER_SECONDS", "_MAX_LENGTH_FOR_A_THREAD"):
        monkeypatch.setattr(live_policy, name, 0)
    (tmp_path / "policy.yaml").write_text(ROOT)
    (tmp_path / "pay.yaml").write_text("version: 1\n")
    live = live_policy.LivePolicy(tmp_path / "policy.yaml", "utf-8", Metrics(), observe=False)
    first = live.loaded
    assert first.files == {"policy.yaml": ROOT, "pay.yaml": "version: 1\n"}

    async def load_while_the_writer_finishes(content, path):
        (tmp_path / "pay.yaml").write_text(STRICT)
        return live_policy.load_policy_job(None, content, path)

    async def watch_until_reloaded():
        watching = asyncio.create_task(live.watch_file(load_while_the_writer_finishes))
        while live.loaded is first and not watching.done():  # noqa: ASYNC110 (a reload sets no event)
            await asyncio.sleep(0)
        watching.cancel()

    (tmp_path / "pay.yaml").write_text("defaults:")
    asyncio.run(asyncio.wait_for(watch_until_reloaded(), 30))

    assert live.loaded.files == {"policy.yaml": ROOT, "pay.yaml": STRICT}
