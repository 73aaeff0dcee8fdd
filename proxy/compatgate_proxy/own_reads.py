"""How the gate tells the checks of records from consumers. The checks read any version, so no change affects them."""

CHECK_PARAMETER, CHECK_VALUE = "compatgate", "check"
"""The checks add this to the query when they fetch a schema by its id. Registries ignore it."""
MONITOR_GROUP = "compatgate-monitor"
"""The monitor's consumer group by default. Any group whose name begins so is taken for a monitor's."""
