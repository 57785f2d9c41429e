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
        expr: avg_over_time(forensics_in_gap[10m]) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The recording of {{ $labels.service }} is in a gap more than a tenth of the time"
          description: A gap holds nothing, not even observed calls. forensics_gaps_total gives the cause.

      - alert: ForensicsEventsLost
        # Being observed is no fault. Losing what is observed is.
        expr: rate(forensics_lost_events_total[5m]) > 0.1 * rate(forensics_observed_events_total[5m])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} makes calls faster than the recorder stores them"
          description: Each thread's latest are kept. Give forensicsd more CPU, or raise arena-size.

      - alert: ForensicsLongPauses
        expr: histogram_quantile(0.9, rate(forensics_checkpoint_pause_seconds_bucket[10m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Checkpoints pause {{ $labels.service }} for more than 100 ms"
          description: Run forensics doctor to see whether write tracking works.

      - alert: ForensicsThrottling
        expr: avg_over_time(forensics_estimated_slowdown[5m]) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} loses more than a quarter of its time to being recorded"
          description: Exactly recorded threads share one core. Use the auto mode, with the default token-wait-budget.

      - alert: ForensicsUnknownCalls
        # A call has no series until it is first made, and increase() does not see a series begin.
        expr: >-
          increase(forensics_unknown_calls_total[15m]) > 0
          or (forensics_unknown_calls_total > 0 unless forensics_unknown_calls_total offset 15m)
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.service }} makes a call that the recorder does not know: {{ $labels.call }}"
          description: The call works, but is slow to record.

      - alert: ForensicsUploadsLag
        expr: forensics_upload_lag_seconds > 15 * 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An incident on {{ $labels.instance }} has not reached the store for over 15 minutes"
          description: It would be lost with the host. forensics status gives the reason.

      - alert: ForensicsDiskLow
        expr: forensics_disk_free_bytes < 2 * 2^30
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The data directory on {{ $labels.instance }} has less than 2 GiB free"
          description: Delete incidents, or lower max-total-size.
