"""The registry port: classify each request, then forward, judge or refuse it."""
