"""The console's first page."""

from compatgate_proxy import clock
from compatgate_proxy.admin.console.chart import Period, lay_out_chart
from compatgate_proxy.admin.console.request import PageRequest
from compatgate_proxy.admin.console.responses import HtmlPage
from compatgate_proxy.service.reports.overview import load_overview

_PERIODS = {
    "day": Period("24 hours", bar_seconds=3600, bar_count=24, label_format="%H:%M"),
    "month": Period("30 days", bar_seconds=86_400, bar_count=30, label_format="%d %b"),
    "year": Period("A year", bar_seconds=7 * 86_400, bar_count=52, label_format="%d %b"),
}


async def show_overview(request: PageRequest) -> HtmlPage:
    period = _PERIODS.get(request.values.get("period", ""), _PERIODS["month"])
    start = period.start(clock.now())
    overview = await load_overview(request.services, start, period.bar_seconds, period.bar_count)
    variables = {
        "overview": overview,
        "chart": lay_out_chart(overview.write_counts, period, start),
        "since": clock.timestamp(start),
        "periods": _PERIODS,
        "chosen_period": period,
        "is_observing": not request.services.policy.enforces_anything,
    }
    return HtmlPage("overview.html", variables)
