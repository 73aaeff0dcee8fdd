"""What monitors report: who may, what is kept, and that a silent monitor never looks like a healthy topic."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.gate.test_console import SCRIPT, Browser, words
from tests.support.gate import Client, Gate, days_ahead, eventually, fresh
from tests.support.record_reports import EVERY_PROBLEM, LATE, STOPPED, post_report, topic_summary
from tests.support.schemas import FIRST


def status_of(gate, topic):
    return gate.admin.get(f"/api/v1/subjects/{topic}-value/records")


def page_of(gate, topic):
    return gate.admin.send("GET", f"/subjects/{topic}-value").body.decode()


def with_role(gate, role, *teams):
    token = gate.admin.send("POST", "/api/v1/tokens", {"name": fresh(), "role": role, "teams": teams}).json["token"]
    return Client(gate.admin.url, {"Authorization": f"Bearer {token}"})


@pytest.fixture
def topic(gate):
    return gate.load(f"{fresh()}-value", FIRST).removesuffix("-value")


def test_the_page_shows_a_report_and_its_text_stays_text(gate, topic):
    assert "No monitor checks the records" in words(page_of(gate, topic))
    shift = {"rule": "magnitude-shifted", "path": SCRIPT, "message": f"{SCRIPT}\x00"}

    post_report(gate.admin, topic_summary(topic, **EVERY_PROBLEM | {"warnings": [LATE, shift]}))

    page = page_of(gate, topic)
    assert "<script" not in page
    assert "\u202e" not in page
    for shown in (
        "Checked 100 Invalid 3 Not yet checked 0 Promised cadence 5 minutes Silent for 15 minutes",
        "Partition 0 is stopped at offset 7",
        "records-late : A tenth of the records were late.",
        "record-value-invalid fee 3",
        "<script>alert(1)</script>",
    ):
        assert shown in words(page)


def test_monitors_add_up_and_each_partition_belongs_to_the_last_that_reported_it(gate, topic):
    def report(monitor, partitions, **keys):
        summary = topic_summary(topic, partitions=partitions, partition_count=3, **EVERY_PROBLEM | keys)
        assert post_report(gate.admin, summary, monitor=monitor).json["stored"] == [topic]
        return status_of(gate, topic)

    alone = report("a", [0, 1])
    assert (alone["status"], alone["unwatched_partitions"]) == ("partial", 1)
    assert "No monitor has lately reported on 1 of the 3 partitions" in words(page_of(gate, topic))

    both = report("b", [2], stopped=[], lag=5)
    assert (both["status"], both["totals"]["records"], both["totals"]["lag"]) == ("current", 200, 5)
    assert [len(both["totals"][key]) for key in ("warnings", "stopped")] == [1, 1]
    assert [fault["count"] for fault in both["totals"]["faults"]] == [6]

    assert report("c", [0], stopped=[], lag=None)["totals"].items() >= {"stopped": [], "lag": None}.items()
    restarted = report("d", [0, 1, 2], paused="registry")
    assert (restarted["status"], [monitor["id"] for monitor in restarted["monitors"]]) == ("paused", ["d"])
    assert "The monitor is paused, because it cannot reach the registry" in words(page_of(gate, topic))


def test_a_repeated_or_overtaken_report_changes_nothing(gate, topic):
    post_report(gate.admin, topic_summary(topic, records=5), sequence=5)
    first = status_of(gate, topic)

    receipts = [post_report(gate.admin, topic_summary(topic), sequence=number).json for number in (5, 4)]

    mixed = post_report(gate.admin, topic_summary(topic), topic_summary(f"{topic}.new"), sequence=5).json
    assert mixed["stored"] == [f"{topic}.new"]
    assert receipts == [{"stored": [], "refused": []}] * 2
    later = status_of(gate, topic)
    assert (later["totals"], later["monitors"][0]["at"]) == (first["totals"], first["monitors"][0]["at"])


def test_a_reporter_may_only_report_and_only_for_its_teams(gate, topic):
    reporter, own = with_role(gate, "reporter", "payments-team"), fresh("payments")

    receipt = post_report(reporter, topic_summary(topic), topic_summary(own)).json

    assert (receipt["stored"], [refused["topic"] for refused in receipt["refused"]]) == ([own], [topic])
    assert "is a reporter only for payments-team" in receipt["refused"][0]["reason"]
    assert status_of(gate, topic)["totals"] is None
    assert post_report(reporter, topic_summary(topic, subject=f"{own}-value")).status == 422
    paths = (f"/api/v1/subjects/{own}-value/records", "/api/v1/decisions", "/subjects")
    assert [reporter.send("GET", path).status for path in paths] == [403, 403, 401]
    token = reporter.headers["Authorization"].removeprefix("Bearer ")
    assert Browser(gate.admin.url).post("/sign-in", token=token).status == 401
    assert post_report(with_role(gate, "approver"), topic_summary(topic)).status == 403


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"invalid": 101}, "more than `records`"),
        ({"records": -1}, "topics.0.records: the number must be at least 0"),
        ({"records": 2**63}, "topics.0.records: the number must be less than"),
        ({"topic": "t", "subject": f":.{'é' * 700}:t-value"}, "the context in `subject` is too long"),
        ({"partitions": []}, "topics.0.partitions: the list is empty"),
        ({"partitions": [1]}, "beyond `partition_count`"),
        ({"partitions": [0, 0]}, "twice"),
        ({"warnings": [LATE | {"rule": "<b>"}]}, "topics.0.warnings.0.rule"),
        ({"stopped": [STOPPED | {"message": None}]}, "must be text"),
    ],
)
def test_a_malformed_report_is_refused_with_its_cause(gate, keys, cause):
    answer = post_report(gate.admin, topic_summary(fresh()) | keys)

    assert (answer.status, cause in answer.message) == (422, True), answer.message


def test_what_is_kept_is_bounded_and_keeps_what_matters_most(gate, topic):
    shifts = [{"rule": "magnitude-shifted", "path": f"f{number}", "message": "x" * 5000} for number in range(80)]
    faults = [{"rule": "record-value-invalid", "path": f"f{number}", "count": number} for number in range(80)]

    post_report(gate.admin, topic_summary(topic, warnings=[*shifts, LATE], faults=faults, value="private"))

    totals = status_of(gate, topic)["totals"]
    assert [fault["count"] for fault in totals["faults"]] == list(range(79, 29, -1))
    assert (len(totals["warnings"]), totals["warnings"][0]["rule"]) == (50, "records-late")
    assert len(totals["warnings"][1]["message"]) == 300
    assert "private" not in str(totals)
    assert "twice" in post_report(gate.admin, *[topic_summary(topic)] * 2).message
    assert "at most 20 items" in post_report(gate.admin, *[topic_summary(topic)] * 21).message


def test_a_report_makes_no_call_to_the_registry(proxy, upstream):
    topic = fresh()

    assert post_report(proxy.admin, topic_summary(topic, **EVERY_PROBLEM)).json["stored"] == [topic]

    assert status_of(proxy, topic)["status"] == "current"
    assert [seen for seen in upstream.seen if topic in seen.path] == []


def test_other_subjects_of_the_topic_show_its_records_too(gate, topic):
    seen = f"{topic}-shop.Order"
    post_report(gate.admin, topic_summary(topic, versions=[{"subject": seen, "version": 1, "count": 1}]))

    subjects = (f"{topic}-key", seen, f"{topic}-eu", f":.other:{topic}-value")
    statuses = [gate.admin.get(f"/api/v1/subjects/{subject}/records")["status"] for subject in subjects]

    assert statuses == ["current", "current", "unmonitored", "unmonitored"]


@pytest.mark.integration
def test_only_so_many_monitors_are_kept_for_a_topic(gate, topic):
    def report(number):
        summary = topic_summary(topic, partitions=[number], partition_count=105)
        return post_report(gate.admin, summary, monitor=f"m{number}").json["stored"]

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(report, range(105)))

    status = status_of(gate, topic)
    assert (status["status"], len(status["monitors"]), status["unwatched_partitions"]) == ("partial", 100, 5)


@pytest.mark.integration
def test_a_report_turns_stale_and_is_deleted_after_a_week(tmp_path, database):
    options = {"policy": "defaults: {records: {monitor: true}}"}
    with Gate(tmp_path, "--database", database, **options) as gate:
        gate.load("clicks-value", FIRST)
        assert "Nothing is known about these records" in words(page_of(gate, "clicks"))
        post_report(gate.admin, topic_summary("clicks"))
        assert "stale" not in words(page_of(gate, "clicks"))

    with Gate(tmp_path, "--database", database, command=days_ahead(3.1 / 24), **options) as gate:
        assert status_of(gate, "clicks")["status"] == "stale"
        assert "The last report is stale. It is 3 hours old" in words(page_of(gate, "clicks"))

    with Gate(tmp_path, "--database", database, command=days_ahead(8), **options) as gate:
        eventually(lambda: status_of(gate, "clicks")["status"] == "unreported")
