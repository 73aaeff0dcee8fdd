"""Starts a worker process. The arguments are the deepest nesting, the most fields, and the memory in megabytes."""

import sys

from compatgate_proxy.workers import jobs  # noqa: F401 (loaded ahead, so that the first check need not wait for it)
from compatgate_proxy.workers.worker import serve_jobs
from compatgate_rules.deferred import load_deferred
from compatgate_rules.schema import Limits

if __name__ == "__main__":
    max_depth, max_fields, memory_mb = map(int, sys.argv[1:])
    load_deferred()
    serve_jobs(Limits(max_depth, max_fields), memory_mb)
