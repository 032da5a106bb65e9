"""Elementary's tests of volume, freshness and schema, as aspects of `monitor`, which learns in its own way."""

from __future__ import annotations

from functools import partial

from meta_qa.exchange.dbt.arguments import Arguments, Translation
from meta_qa.exchange.drafts import with_filter
from meta_qa.metadata import make_call
from meta_qa.sql.syntax import words

# These tune Elementary's own model, so they have nothing to act on here.
_TUNING = words("""
    anomaly_direction anomaly_exclude_metrics anomaly_sensitivity backfill_days days_back detection_delay
    detection_period exclude_detection_period_from_training fail_on_zero ignore_small_changes min_training_set_size
    seasonality sensitivity time_bucket training_period""")


def _monitor(aspect: str, a: Arguments) -> Translation:
    a.used.update(name for name in a.given if name.upper() in _TUNING)
    time = a.operand("timestamp_column").text if a.get("timestamp_column") else None
    return Translation([with_filter(make_call("monitor", aspect, on=time), a.sql("where_expression"))], is_exact=False)


ELEMENTARY = {
    "elementary.volume_anomalies": partial(_monitor, "volume"),
    "elementary.freshness_anomalies": partial(_monitor, "arrival"),
    "elementary.schema_changes": partial(_monitor, "schema"),
}
