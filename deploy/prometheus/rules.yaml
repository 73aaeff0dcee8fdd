# docs/alerts.md explains these rules. The dashboard needs the recording rules too.
groups:
  # A counter for a subject or a rule first appears at 1, and increase() misses that step, which is often the only one.
  # These two rules record every step instead, so sum_over_time(compatgate:increments[...]) is an exact count.
  - name: compatgate.counts
    rules:
      # The process's start time becomes a label, so a restart begins new series and no series ever falls.
      - record: compatgate:counters
        expr: |
          label_replace(
            {__name__=~"compatgate_(registrations|rejections|alerts|findings|changes|bypassed_versions|altered_versions|lost_versions|worker_failures|registry_refusals|known_schemas)_total"},
            "counter", "$1", "__name__", "compatgate_(.+)_total"
          )
          * on (job, instance, pod) group_left (started)
          count_values by (job, instance, pod) ("started", process_start_time_seconds{job=~"compatgate.*"})

      # This records the rise since the last evaluation. A new series counts in full if Prometheus was already scraping
      # its process (every process exports known_schemas), or if the process is under an hour old. Otherwise its
      # first value is left out, because nobody knows when those events happened.
      - record: compatgate:increments
        expr: |
          sum without (instance, pod, started) (
            compatgate:counters - last_over_time(compatgate:counters[1h] offset 1ms)
            or compatgate:counters and on (job, instance, pod) (
              last_over_time(compatgate:counters{counter="known_schemas"}[1h] offset 1ms)
              or time() - process_start_time_seconds{job=~"compatgate.*"} < 3600
            )
          ) > 0

  - name: compatgate.service
    rules:
      - alert: CompatgateDown
        expr: |
          group by (job, namespace) (last_over_time(up{job=~"compatgate.*"}[1h]))
          unless max by (job, namespace) (up{job=~"compatgate.*"}) == 1
          or absent_over_time(up{job=~"compatgate.*"}[1h])
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of the gate answers Prometheus.
          runbook: Read the gate's log. A bad policy, setting or TLS file stops it at the start, and the last line says which.

      - alert: CompatgateReplicaDown
        expr: up{job=~"compatgate.*"} == 0 and on (job, namespace) up{job=~"compatgate.*"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The replica {{ $labels.instance }} is down, and others are serving.
          runbook: Read that replica's log, and see whether it was killed for want of memory.

      - alert: CompatgateRegistryDown
        expr: min by (job, namespace) (compatgate_upstream_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The gate cannot reach the registry, so only recent answers are served.
          runbook: Check the registry, its Kafka, and the network and TLS between it and the gate. The gate recovers by itself.

      - alert: CompatgateStaleAnswers
        expr: sum by (job, namespace) (rate(compatgate_stale_answers_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The gate keeps repeating earlier answers, because the registry gives none.
          runbook: Check the registry's health, latency and rate limit. Do not restart the gate, which keeps these answers in memory until --stale-seconds have passed.

      - alert: CompatgateLedgerDown
        expr: min by (job, namespace) (compatgate_ledger_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The gate cannot reach its ledger. Reads and known schemas work; new versions get 503.
          runbook: Check PostgreSQL and its connection limit, or the data volume. The gate recovers by itself.

      - alert: CompatgateServerErrors
        expr: |
          sum by (job, namespace, route) (rate(compatgate_responses_total{status="5xx"}[5m]))
          / sum by (job, namespace, route) (rate(compatgate_responses_total[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.route }} requests fail with 5xx."
          runbook: The message of a 503 names its cause. If only writes fail, look for a full ledger disk or a lagging registry.

      - alert: CompatgateOverloaded
        expr: sum by (job, namespace) (rate(compatgate_shed_requests_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The gate keeps shedding requests with 503.
          runbook: Look for a slow registry or a client in a retry loop. Otherwise add replicas, or raise --workers or --max-requests.

      - alert: CompatgateSlowReads
        expr: |
          histogram_quantile(0.99, sum by (job, namespace, le) (
            rate(compatgate_request_duration_seconds_bucket{route=~"read|schema_by_id|lookup"}[5m])
          )) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The p99 of reads is {{ $value | humanizeDuration }}.
          runbook: Reads wait for the registry, so check its latency first, then the gate's CPU.

      - alert: CompatgateSlowChecks
        expr: |
          histogram_quantile(0.95, sum by (job, namespace, le) (
            rate(compatgate_check_duration_seconds_bucket[10m])
          )) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The p95 of checks is {{ $value | humanizeDuration }}.
          runbook: Raise --workers and CPU if checks queue. For a subject with a long transitive history, set a baseline in the policy.

      - alert: CompatgateChecksFailing
        expr: sum by (job, namespace, cause) (sum_over_time(compatgate:increments{counter="worker_failures"}[15m]))
        labels: {severity: warning}
        annotations:
          summary: "A check did not finish (cause: {{ $labels.cause }})."
          runbook: For timeout raise --check-timeout; for died raise --check-memory-mb or the memory limit; for error report the logged exception.

      - alert: CompatgatePolicyInvalid
        expr: min by (job, namespace) (compatgate_policy_valid) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The policy file is bad. The last good one is in force, but a replica that restarts will not come up.
          runbook: Mend or revert the file. The log line "policy not reloaded" has the error.

      - alert: CompatgatePolicyDiffers
        # A mounted ConfigMap reaches pods at different times, so a short difference is normal.
        expr: count by (job, namespace) (group by (job, namespace, fingerprint) (compatgate_policy_info)) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The replicas have {{ $value }} different policies, so a verdict depends on which one is asked.
          runbook: Compare the replicas in the dashboard's policy panel. Give them one file and one release, or restart the replica that is behind.

      - alert: CompatgateEventsStuck
        # Every replica reports the same outbox, and a replica that cannot reach the ledger reports a stale value.
        expr: max by (job, namespace, sink) (compatgate_events_waiting and ignoring (sink) compatgate_ledger_up == 1) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Events for {{ $labels.sink }} have been waiting for 15 minutes; now {{ $value }}.
          runbook: The log line "events not published" has the error. Events stay in the outbox until the sink takes them.

      - alert: CompatgateNotificationsStuck
        expr: max by (job, namespace, team) (compatgate_notifications_waiting and ignoring (team) compatgate_ledger_up == 1) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Notifications for {{ $labels.team }} have been waiting for 15 minutes; now {{ $value }}.
          runbook: The log line "notification not sent" names the address and the error. Correct it in the --notifications file, and what has waited is sent.

      - alert: CompatgateNotificationFileInvalid
        expr: max by (job, namespace) (compatgate_notification_file_invalid) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The file of addresses is bad. The last good one is in use, but a replica that restarts will not come up.
          runbook: The log line "notification addresses not reloaded" names the line. Correct the --notifications file.

  - name: compatgate.schemas
    rules:
      - alert: CompatgateBypassed
        expr: |
          sum by (job, namespace, subject, decision) (
            sum_over_time(compatgate:increments{counter="bypassed_versions"}[1h])
          )
        labels: {severity: warning}
        annotations:
          summary: A version of {{ $labels.subject }} bypassed the gate, whose decision would have been {{ $labels.decision }}.
          runbook: Read the verdict in the subject's decisions, find the client in the registry's log, and close its way in.

      - alert: CompatgateAltered
        expr: |
          sum by (job, namespace, subject) (sum_over_time(compatgate:increments{counter="altered_versions"}[1h]))
        labels: {severity: warning}
        annotations:
          summary: The registry stored a version of {{ $labels.subject }} that differs in meaning from the one that was judged.
          runbook: The subject's decision of the kind altered lists the differences. Check that its consumers can read that version, or delete it.

      - alert: CompatgateVersionsLost
        expr: |
          sum by (job, namespace) (sum_over_time(compatgate:increments{counter="lost_versions"}[1h]))
        labels: {severity: critical}
        annotations:
          summary: The registry has lost versions, so the records that carry their ids cannot be read.
          runbook: Stop new versions, because the registry may reuse the lost ids. The decisions of the kind lost name each version and id. Restore or import them.

      - alert: CompatgateChangeRefused
        expr: |
          sum by (job, namespace, subject, owner, rule) (
            sum_over_time(compatgate:increments{counter="rejections", enforced="true"}[15m])
          )
        labels: {severity: info}
        annotations:
          summary: A change to {{ $labels.subject }} was rejected or held by the rule {{ $labels.rule }}.
          runbook: Tell the owner that a producer cannot publish. The subject's decisions have the fix, or the approval to decide.

      - alert: CompatgateChangeAdmitted
        expr: |
          sum by (job, namespace, subject, owner, rule) (sum_over_time(compatgate:increments{counter="alerts"}[1h]))
        labels: {severity: warning}
        annotations:
          summary: A change to {{ $labels.subject }} was admitted in alert mode, despite the rule {{ $labels.rule }}.
          runbook: The producer is already writing with it. Tell the owner, and the consumers that the subject's decision names.

      - alert: CompatgateRegistryRefuses
        expr: sum by (job, namespace) (sum_over_time(compatgate:increments{counter="registry_refusals"}[15m]))
        labels: {severity: info}
        annotations:
          summary: The registry refused a version that the gate had admitted.
          runbook: The decision has the registry's answer. For approved breaks, put the level in the policy and set the registry's to NONE.

      - alert: CompatgateApprovalsWaiting
        expr: max by (job, namespace) (compatgate_approvals_waiting and compatgate_ledger_up == 1) > 0
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: Approvals have been waiting for four hours; now {{ $value }}.
          runbook: Run "compatgate approvals list", and approve or deny each.

  # A monitor's job has a name that starts with "record-monitor", so that the rules above do not take it for a gate.
  - name: compatgate.records
    rules:
      - alert: CompatgateCadenceMissed
        expr: max by (job, namespace, topic, owner) (compatgate_monitor_warning{rule="cadence-missed"}) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The topic {{ $labels.topic }} has had no record for longer than its promised cadence.
          runbook: The monitor has caught up, so the topic itself is silent. Ask the owner whether the producer runs.

      - alert: CompatgateRecordsLate
        expr: max by (job, namespace, topic, owner) (compatgate_monitor_warning{rule="records-late"}) > 0
        labels: {severity: warning}
        annotations:
          summary: Records arrive on {{ $labels.topic }} later than its schema allows.
          runbook: The subject's page has the offset of a late record. Ask the owner about a backlog, a backfill or a wrong clock.

      - alert: CompatgateInvalidRecordsRising
        expr: max by (job, namespace, topic, owner) (compatgate_monitor_warning{rule="invalid-records-rose"}) > 0
        labels: {severity: warning}
        annotations:
          summary: The share of invalid records on {{ $labels.topic }} has risen.
          runbook: The subject's page has the rules and fields, and "compatgate records check" finds the offsets. Look for a producer that was just released.

      - alert: CompatgateMagnitudeShifted
        expr: max by (job, namespace, topic, owner) (compatgate_monitor_warning{rule="magnitude-shifted"}) > 0
        labels: {severity: warning}
        annotations:
          summary: A numeric field on {{ $labels.topic }} has jumped by about a power of ten.
          runbook: The subject's page has the field. Ask the owner whether its unit has changed. The alert ends after an hour, even if the new unit stays.

      - alert: CompatgatePartitionStopped
        expr: sum by (job, namespace, topic, reason) (compatgate_monitor_stopped_partitions) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The monitor has stopped on {{ $value }} of the partitions of {{ $labels.topic }} (reason: {{ $labels.reason }})."
          runbook: Nothing behind that record is checked or copied. The monitor's log and the subject's page have the offset and the cause.

      - alert: CompatgateMonitorPaused
        expr: |
          min by (job, namespace, waiting_for) (
            label_replace(compatgate_monitor_kafka_up, "waiting_for", "Kafka", "", "")
            or label_replace(compatgate_monitor_registry_up, "waiting_for", "the registry", "", "")
          ) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A monitor cannot reach {{ $labels.waiting_for }}, so records are waiting to be checked.
          runbook: The monitor's log has the error. Check the address, the network and its credentials. It goes on by itself, and skips no record.

      - alert: CompatgateMonitorLagging
        # A busy topic always has some lag, so the lag must also be over five minutes of the monitor's work.
        expr: |
          sum by (job, namespace, topic) (compatgate_monitor_lag_records) > 1000
          > 300 * sum by (job, namespace, topic) (rate(compatgate_monitor_records_total[10m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The monitor is {{ $value | humanize }} records behind on {{ $labels.topic }}.
          runbook: Unless a partition is stopped or the monitor is paused, add monitors, up to one for each partition. A missed cadence is not reported meanwhile.

      - alert: CompatgateMonitorDown
        # A monitor is optional, so a job that Prometheus has not seen for a day raises nothing.
        expr: |
          group by (job, namespace) (last_over_time(up{job=~"record-monitor.*"}[1d]))
          unless max by (job, namespace) (up{job=~"record-monitor.*"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No monitor answers Prometheus, so no record is checked or copied.
          runbook: Read the monitor's log. It goes on from its committed offsets when it starts. Until then, the other alerts about records cannot fire.

      - alert: CompatgateMonitorReportsFailing
        expr: sum by (job, namespace) (rate(compatgate_monitor_report_failures_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The gate does not take a monitor's reports, so owners are not notified.
          runbook: The monitor's log line "report failed" has the cause. Check --admin-url, and that the token is a reporter for the topics' owners.
