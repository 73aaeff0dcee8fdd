"""Reports stay cheap in a large ledger, and a slow or failed one costs producers nothing."""

import asyncio
import itertools
import os
import re
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event, select, text

from compatgate_proxy.ledger import Ledger, approvals, decision_counts, decision_lists, decisions, tables, versions
from compatgate_proxy.ledger.decision_lists import DecisionFilter, LastAttempt
from compatgate_proxy.ledger.failures import LedgerDown
from compatgate_proxy.ledger.housekeeping import expire_old_rows
from compatgate_proxy.ledger.write_results import WriteResult
from tests.support.gate import Gate, day, eventually, fresh
from tests.support.large import YEAR_SECONDS, filling_statements, large_policy, subject_name
from tests.support.schemas import FIRST, PATCHED, optional, order

FILTERS = [
    DecisionFilter(*values)
    for values in itertools.product(
        (None, subject_name(0), subject_name(7)), (None, "register", "delete"), (None, "allow", "hold", "warn")
    )
]
RESULTS = {"allow": WriteResult.ADMITTED, "hold": WriteResult.HELD, "reject": WriteResult.REJECTED}
ENDLESS = text("WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n FROM numbers) SELECT count(*) FROM numbers")


def with_ledger(database, work, size=0):
    """Run `work` on a ledger that has `size` decisions."""

    async def open_and_work():
        ledger = Ledger(database)
        await ledger.open()
        try:
            async with ledger.maintenance(writes=True) as connection, connection.begin():
                for statement in filling_statements(size, subjects=size // 50) if size else ():
                    await connection.execute(text(statement.replace(":", r"\:")))
            return await work(ledger)
        finally:
            await ledger.close()

    return asyncio.run(open_and_work())


async def plan_of(ledger, report):
    """Run a report, and return the database's plan for its last statement, apart from rulings and replays."""
    async with ledger.read() as tx:
        statements = []
        event.listen(tx.sync_connection, "before_cursor_execute", lambda *call: statements.append(call[2:4]))
        await report(tx)
        statement, parameters = [each for each in statements if not re.search("FROM (rulings|replays)", each[0])][-1]
        explain = "EXPLAIN" if ledger.is_shared else "EXPLAIN QUERY PLAN"
        return "\n".join(row[-1] for row in await tx.exec_driver_sql(f"{explain} {statement}", parameters))


def test_lists_and_counts_agree_with_the_rows(database):
    async def compare(ledger):
        async with ledger.read() as tx:
            rows = (await tx.execute(select(tables.decisions).order_by(text("id DESC")))).all()
            for wanted, cursor in itertools.product(FILTERS, (None, 300)):
                stated = {name: value for name, value in wanted._asdict().items() if value}
                matching = [row.id for row in rows if stated.items() <= row._asdict().items()]
                listed = await decision_lists.newest(tx, 20, cursor, wanted)
                assert [row.id for row in listed] == [id for id in matching if not cursor or id < cursor][:20]

            start, step = time.time() - YEAR_SECONDS / 1.5, 7 * 86_400
            recent = [row for row in rows if row.last_at >= start]
            expected = Counter((int((row.last_at - start) // step), RESULTS[row.decision]) for row in recent)
            assert await decision_counts.over_time(tx, start, step, 52) == expected
            for column in ("subject", "rule"):
                counts = Counter(getattr(row, column) for row in recent if row.decision in ("hold", "reject"))
                objections = await decision_counts.most_objections(tx, column, start, 100)
                assert {name: stopped for name, stopped, _ in objections} == counts

    with_ledger(database, compare, size=600)


def test_pages_by_last_attempt_and_by_date_agree_with_the_rows(database):
    async def compare(ledger):
        async with ledger.write() as tx:
            await tx.execute(text(f"UPDATE decisions SET last_at = {time.time()} WHERE id % 7 = 0"))
            rows = (await tx.execute(select(tables.decisions))).all()
            since, before = time.time() - YEAR_SECONDS / 3, time.time() - YEAR_SECONDS / 5
            in_period = [row for row in rows if row.last_at >= since and row.at < before]
            for wanted, matching in {
                DecisionFilter(): rows,
                DecisionFilter(since=since, before=before): in_period,
                DecisionFilter(part_of_subject="EAM1."): [row for row in rows if row.subject == subject_name(1)],
                DecisionFilter(part_of_subject="team_"): [],
                DecisionFilter(result=WriteResult.REJECTED): [row for row in rows if row.decision == "reject"],
            }.items():
                by_attempt, cursor = [], None
                while page := await decision_lists.last_attempted(tx, 20, cursor, wanted):
                    by_attempt += [(row.last_at, row.id) for row in page]
                    cursor = LastAttempt(*by_attempt[-1])
                by_id = []
                while page := await decision_lists.newest(tx, 20, by_id[-1] if by_id else None, wanted):
                    by_id += [row.id for row in page]
                assert by_attempt == sorted(((row.last_at, row.id) for row in matching), reverse=True)
                assert by_id == sorted((row.id for row in matching), reverse=True)

    with_ledger(database, compare, size=200)


def test_reports_are_answered_from_indexes(database, request):
    is_shared = database.startswith("postgresql")
    start = time.time() - YEAR_SECONDS

    def alone(index):
        return f"Only Scan( Backward)? using {index} " if is_shared else f"COVERING INDEX {index}"

    async def check_plans(ledger):
        for wanted in FILTERS[1:]:
            first_filter = next(name for name, value in wanted._asdict().items() if value)
            plan = await plan_of(ledger, lambda tx, wanted=wanted: decision_lists.newest(tx, 50, None, wanted))
            if is_shared:  # Its statistics may show that a later filter's index has fewer matches.
                assert not re.search("Seq Scan|Backward using decisions_pkey", plan), (wanted, plan)
            else:
                assert re.search(alone(f"decisions_by_{first_filter}"), plan), (wanted, plan)
        for wanted in (
            DecisionFilter(),
            DecisionFilter(subject_name(7), "register", "allow", since=start, before=time.time()),
            DecisionFilter(part_of_subject="eam7", result=WriteResult.REJECTED),
        ):
            for report in (
                lambda tx, wanted=wanted: decision_lists.last_attempted(tx, 50, LastAttempt(time.time(), 1), wanted),
                lambda tx, wanted=wanted: decision_lists.newest(tx, 50, None, wanted._replace(since=start)),
            ):
                plan = await plan_of(ledger, report)
                index = "attempts_by_subject" if wanted.subject else "decisions_by_time"
                assert re.search(alone(index), plan), plan
        # Every replica asks this again and again, so it must read only the latest rows.
        plan = await plan_of(
            ledger, lambda tx: decisions.registry_changes(tx, list(decisions.DecisionKind), time.time())
        )
        assert "decisions_by_time" in plan
        for index, report in {
            "decisions_by_(outcome|time)": lambda tx: decision_counts.over_time(tx, start, 86_400, 30),
            "refusals_by_subject": lambda tx: decision_counts.most_objections(tx, "subject", start, 5),
            "refusals_by_rule": lambda tx: decision_counts.most_objections(tx, "rule", start, 5),
        }.items():
            assert re.search(alone(index), plan := await plan_of(ledger, report)), plan
        assert "approvals_by_time" in await plan_of(ledger, lambda tx: approvals.page(tx, 20, None, None, None))
        # PostgreSQL joins by hashing. Without the index, SQLite would read all versions once for each deprecation.
        assert is_shared or "versions_by_subject" in await plan_of(ledger, versions.deprecations_in_force)

    with_ledger(database, lambda ledger: asyncio.sleep(0), size=20_000 if is_shared else 100)
    if is_shared:
        request.getfixturevalue("postgres").sql("VACUUM ANALYZE", database)
    with_ledger(database, check_plans)


def test_housekeeping_works_in_batches_until_it_is_done(database):
    async def tidy(ledger):
        async with ledger.write() as tx:
            await tx.execute(text("UPDATE approvals SET status = 'pending', expires_at = 1"))
            assert 0 < await approvals.expire(tx) < 100
            assert 0 < await decisions.forget(tx, time.time()) < 500
        await expire_old_rows(ledger, retention_days=0.001, observed_days=30, longest_request=60)
        async with ledger.read() as tx:
            assert set(await tx.scalars(text("SELECT status FROM approvals"))) == {"expired"}
            assert await tx.scalar(text("SELECT count(*) FROM decisions")) == 0

    with_ledger(database, tidy, size=1500)


@pytest.mark.integration
def test_endless_reports_are_stopped_and_leave_the_ledger_open(database):
    async def endless_report(ledger):
        with pytest.raises(LedgerDown):
            async with ledger.for_reports().read() as tx:
                await tx.execute(ENDLESS)

    async def keep_working(ledger):
        reports = asyncio.gather(*(endless_report(ledger) for _ in range(20)))
        is_last_round = False
        while not is_last_round:
            is_last_round = reports.done()
            for transaction in (ledger.read, ledger.write):
                async with transaction() as tx:
                    assert await decisions.find(tx, 1) is None
            await asyncio.sleep(0.1)
        await reports

    with_ledger(database, keep_working)


@pytest.mark.integration
def test_stuck_report_holds_up_neither_checks_nor_a_large_policy(tmp_path):
    with Gate(tmp_path, "--workers", 1, "--check-timeout", 600, policy="version: 1") as gate:
        subject = gate.load(subject_name(499), FIRST)
        history = f"/api/v1/subjects/{subject}/history"
        producers_workers = set(gate.workers())
        gate.admin.get(history)
        [report_worker] = set(gate.workers()) - producers_workers

        with ThreadPoolExecutor(8) as threads:
            os.kill(report_worker, signal.SIGSTOP)
            try:
                reports = [threads.submit(gate.admin.get, history) for _ in range(8)]
                gate.change_policy(large_policy(500))
                gate.load(subject, PATCHED)
                assert (
                    gate.admin.send("POST", f"/api/v1/subjects/{subject}/deprecations", {"path": "fee"}).status == 201
                )
                assert not any(report.done() for report in reports)
            finally:
                os.kill(report_worker, signal.SIGCONT)
            assert all(report.result()["items"] for report in reports)

        assert gate.decisions(subject)[1]["owner"] == "owner-499"
        for query, is_found in {"OWNER-499": True, "owner-498": False}.items():
            assert (f"/subjects/{subject}" in gate.admin.send("GET", f"/subjects?q={query}").body.decode()) == is_found
        gate.policy_file.write_text(large_policy(500) + "  - {mtach: a}\n")
        assert "line 502" in eventually(lambda: gate.log("policy not reloaded"))[0]["error"]


def test_reports_take_few_of_the_registrys_connections(proxy, upstream):
    subject, stuck = fresh(), fresh("stuck")
    may_answer = threading.Event()

    async def hang(request, proceed):
        if stuck in request.path:
            await asyncio.to_thread(may_answer.wait)
        return await proceed()

    def subjects_asked_for():
        return set(re.findall(rf"{stuck}-\d+", " ".join(request.path for request in upstream.seen)))

    with upstream.misbehaving(hang), ThreadPoolExecutor(12) as threads:
        try:
            pages = [threads.submit(proxy.admin.send, "GET", f"/subjects/{stuck}-{index}") for index in range(12)]
            eventually(lambda: len(subjects_asked_for()) >= 4)
            proxy.load(subject, FIRST)
            assert len(subjects_asked_for()) <= 4 + sum(page.done() for page in pages)
        finally:
            may_answer.set()


def test_producer_does_not_wait_for_a_report_that_reads_its_subject(proxy, upstream):
    subject = upstream.direct.load(fresh(), FIRST, PATCHED)
    is_stuck, may_answer = threading.Event(), threading.Event()

    async def hang_on_old_versions(request, proceed):
        if "Authorization" not in request.headers and request.path.endswith(f"{subject}/versions/1"):
            is_stuck.set()
            await asyncio.to_thread(may_answer.wait)
        return await proceed()

    with upstream.misbehaving(hang_on_old_versions), ThreadPoolExecutor(1) as thread:
        try:
            report = thread.submit(proxy.admin.get, f"/api/v1/subjects/{subject}/history")
            eventually(is_stuck.is_set)
            proxy.as_user("Bearer producer").load(subject, PATCHED | {"doc": "An order."})
        finally:
            may_answer.set()
        assert report.result()["items"]


def test_list_of_deprecations_agrees_with_each_subjects_own_in_one_call_each(proxy, upstream):
    fax = optional("fax") | {"x-deprecated": {"remove_after": day(100)}}
    prefix = fresh("zz")
    plain, read, bypassed, deleted = (
        proxy.load(f"{prefix}.{index}", order(optional("fax")), order(fax)) for index in range(4)
    )
    consumer = {"subject": read, "id": "billing", "reads": ["fax"], "confidence": "explicit"}
    assert proxy.admin.send("PUT", f"/api/v1/sources/{prefix}", {"kind": "sql", "consumers": [consumer]}).status == 200
    upstream.direct.load(bypassed, order(fax, fax | {"name": "telex"}))
    upstream.direct.send("DELETE", f"/subjects/{deleted}")
    upstream.seen.clear()

    listed = proxy.admin.get(f"/api/v1/deprecations?cursor={prefix}&limit=4")["items"]

    assert [sum(subject in request.path for request in upstream.seen) for subject in (plain, read)] == [1, 1]
    assert [(entry["subject"], entry["path"]) for entry in listed] == [
        (plain, "fax"),
        (read, "fax"),
        (bypassed, "fax"),
        (bypassed, "telex"),
    ]
    assert listed[1]["readers"] == [{"id": "billing", "owner": None, "certain": True}]
    for subject in (plain, read, bypassed):
        own = proxy.admin.get(f"/api/v1/deprecations?subject={subject}")["items"]
        assert [entry for entry in listed if entry["subject"] == subject] == own
