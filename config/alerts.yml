groups:
  - name: forensics
    rules:
      - alert: ForensicsDown
        expr: up{job="forensics"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The recorder on {{ $labels.instance }} is down"
          description: Services run on unrecorded. See systemctl status forensicsd.

      - alert: ForensicsIncident
        # The second half catches a service that crashed before its first scrape.
        expr: >-
          increase(forensics_incidents_total{trigger!="snapshot"}[15m]) > 0
          or (forensics_incidents_total{trigger!="snapshot"} > 0 unless forensics_incidents_total offset 15m)
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.service }} left an incident"
          description: Run forensics list, then forensics report latest.

      - alert: ForensicsIncidentsDropped
        expr: >-
          increase(forensics_incidents_dropped_total[15m]) > 0
          or (forensics_incidents_dropped_total > 0 unless forensics_incidents_dropped_total offset 15m)
        labels: {severity: warning}
        annotations:
          summary: "Incidents of {{ $labels.service }} were not kept ({{ $labels.reason }})"
          description: Look for a crash loop or a full disk in the log of forensicsd.

      - alert: ForensicsNotRecording
        expr: forensics_recording == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} is not being recorded"
          description: A crash would leave no incident. forensics status gives the reason.

      - alert: ForensicsGaps
        expr: avg_over_time(forensics_in_gap[10m]) > 0.25
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The recording of {{ $labels.service }} is in a gap more than a quarter of the time"
          description: forensics_gaps_total gives the cause.

      - alert: ForensicsLongPauses
        expr: histogram_quantile(0.9, rate(forensics_checkpoint_pause_seconds_bucket[10m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Checkpoints pause {{ $labels.service }} for more than 100 ms"
          description: Run forensics doctor to see whether write tracking works.

      - alert: ForensicsThrottling
        expr: rate(forensics_token_wait_seconds_sum[5m]) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The threads of {{ $labels.service }} wait for each other because it is recorded"
          description: Recorded threads share one core. Lower its token wait budget, or detach it.

      - alert: ForensicsUnknownCalls
        # A call has no series until it is first made, and increase() does not see a series begin.
        expr: >-
          increase(forensics_unknown_calls_total[15m]) > 0
          or (forensics_unknown_calls_total > 0 unless forensics_unknown_calls_total offset 15m)
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.service }} makes a call that the recorder does not know: {{ $labels.call }}"
          description: The call works, but is slow to record.

      - alert: ForensicsDiskLow
        expr: forensics_disk_free_bytes < 2 * 2^30
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The data directory on {{ $labels.instance }} has less than 2 GiB free"
          description: Delete incidents, or lower max-total-size.
