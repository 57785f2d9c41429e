# Run with: promtool test rules alerts-test.yml
# Every alert is quiet at 18 minutes, and fires at 38.
rule_files:
  - alerts.yml

tests:
  - interval: 1m
    input_series:
      - series: 'up{job="forensics",instance="a"}'
        values: 1x20 0x20
    alert_rule_test:
      - {eval_time: 18m, alertname: ForensicsDown}
      - eval_time: 38m
        alertname: ForensicsDown
        exp_alerts:
          - exp_labels: {job: forensics, instance: a, severity: warning}
            exp_annotations:
              summary: "The recorder on a is down"
              description: Services run on unrecorded. See systemctl status forensicsd.

  - interval: 1m
    input_series:
      - series: 'forensics_incidents_total{service="api",trigger="signal"}'
        values: 0x30 1x10
      - series: 'forensics_incidents_total{service="b",trigger="snapshot"}'
        values: 0x30 1x10
      - series: 'forensics_incidents_total{service="c",trigger="signal"}'
        values: 4x40
    alert_rule_test:
      - {eval_time: 18m, alertname: ForensicsIncident}
      - eval_time: 38m
        alertname: ForensicsIncident
        exp_alerts:
          - exp_labels: {service: api, trigger: signal, severity: info}
            exp_annotations:
              summary: "api left an incident"
              description: Run forensics list, then forensics report latest.

  - interval: 1m
    input_series:
      - series: 'forensics_incidents_dropped_total{service="api",reason="no_room"}'
        values: 0x30 2x10
      - series: 'forensics_incidents_dropped_total{service="new",reason="error"}'
        values: _x30 1x10
    alert_rule_test:
      - {eval_time: 18m, alertname: ForensicsIncidentsDropped}
      - eval_time: 38m
        alertname: ForensicsIncidentsDropped
        exp_alerts:
          - exp_labels: {service: api, reason: no_room, severity: warning}
            exp_annotations:
              summary: "Incidents of api were not kept (no_room)"
              description: Look for a crash loop or a full disk in the log of forensicsd.
          - exp_labels: {service: new, reason: error, severity: warning}
            exp_annotations:
              summary: "Incidents of new were not kept (error)"
              description: Look for a crash loop or a full disk in the log of forensicsd.

  - interval: 1m
    input_series:
      - series: 'forensics_recording{service="api"}'
        values: 1x20 0x20
      - series: 'forensics_recording{service="restarted"}'
        values: 1x32 0x8
    alert_rule_test:
      - {eval_time: 18m, alertname: ForensicsNotRecording}
      - eval_time: 38m
        alertname: ForensicsNotRecording
        exp_alerts:
          - exp_labels: {service: api, severity: warning}
            exp_annotations:
              summary: "api is not being recorded"
              description: A crash would leave no incident. forensics status gives the reason.

  - interval: 1m
    input_series:
      - series: 'forensics_in_gap{service="api"}'
        values: 0x20 1x20
      - series: 'forensics_in_gap{service="once"}'
        values: 0x28 1 0x10
    alert_rule_test:
      - {eval_time: 18m, alertname: ForensicsGaps}
      - eval_time: 38m
        alertname: ForensicsGaps
        exp_alerts:
          - exp_labels: {service: api, severity: warning}
            exp_annotations:
              summary: "The recording of api is in a gap more than a tenth of the time"
              description: A gap holds nothing, not even observed calls. forensics_gaps_total gives the cause.

  - interval: 1m
    input_series:
      - series: 'forensics_observed_events_total{service="api"}'
        values: 0+1000x40
      - series: 'forensics_lost_events_total{service="api"}'
        values: 0x19 0+500x20
      - series: 'forensics_observed_events_total{service="busy"}'
        values: 0+1000x40
      - series: 'forensics_lost_events_total{service="busy"}'
        values: 0+10x40
      - series: 'forensics_observed_events_total{service="exact"}'
        values: 0x40
      - series: 'forensics_lost_events_total{service="exact"}'
        values: 0x40
    alert_rule_test:
      - {eval_time: 18m, alertname: ForensicsEventsLost}
      - eval_time: 38m
        alertname: ForensicsEventsLost
        exp_alerts:
          - exp_labels: {service: api, severity: warning}
            exp_annotations:
              summary: "api makes calls faster than the recorder stores them"
              description: Each thread's latest are kept. Give forensicsd more CPU, or raise arena-size.

  - interval: 1m
    input_series:
      - series: 'forensics_checkpoint_pause_seconds_bucket{service="api",le="0.1"}'
        values: 0+6x19 114x20
      - series: 'forensics_checkpoint_pause_seconds_bucket{service="api",le="1"}'
        values: 0+6x40
      - series: 'forensics_checkpoint_pause_seconds_bucket{service="api",le="+Inf"}'
        values: 0+6x40
    alert_rule_test:
      - {eval_time: 18m, alertname: ForensicsLongPauses}
      - eval_time: 38m
        alertname: ForensicsLongPauses
        exp_alerts:
          - exp_labels: {service: api, severity: warning}
            exp_annotations:
              summary: "Checkpoints pause api for more than 100 ms"
              description: Run forensics doctor to see whether write tracking works.

  - interval: 1m
    input_series:
      - series: 'forensics_estimated_slowdown{service="api"}'
        values: 0.02x19 0.5x20
      - series: 'forensics_estimated_slowdown{service="at-its-budget"}'
        values: 0.24x40
    alert_rule_test:
      - {eval_time: 18m, alertname: ForensicsThrottling}
      - eval_time: 38m
        alertname: ForensicsThrottling
        exp_alerts:
          - exp_labels: {service: api, severity: warning}
            exp_annotations:
              summary: "api loses more than a quarter of its time to being recorded"
              description: Exactly recorded threads share one core. Use the auto mode, with the default token-wait-budget.

  - interval: 1m
    input_series:
      - series: 'forensics_unknown_calls_total{service="api",call="ioctl"}'
        values: _x30 1x10
      - series: 'forensics_unknown_calls_total{service="api",call="prctl"}'
        values: 1x30 9x10
      - series: 'forensics_unknown_calls_total{service="api",call="fcntl"}'
        values: 1x40
    alert_rule_test:
      - {eval_time: 18m, alertname: ForensicsUnknownCalls}
      - eval_time: 38m
        alertname: ForensicsUnknownCalls
        exp_alerts:
          - exp_labels: {service: api, call: ioctl, severity: info}
            exp_annotations:
              summary: "api makes a call that the recorder does not know: ioctl"
              description: The call works, but is slow to record.
          - exp_labels: {service: api, call: prctl, severity: info}
            exp_annotations:
              summary: "api makes a call that the recorder does not know: prctl"
              description: The call works, but is slow to record.

  - interval: 1m
    input_series:
      - series: 'forensics_disk_free_bytes{instance="a"}'
        values: 9000000000x20 1000000000x20
    alert_rule_test:
      - {eval_time: 18m, alertname: ForensicsDiskLow}
      - eval_time: 38m
        alertname: ForensicsDiskLow
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: "The data directory on a has less than 2 GiB free"
              description: Delete incidents, or lower max-total-size.

  - interval: 1m
    input_series:
      - series: 'forensics_upload_lag_seconds{instance="a"}'
        values: 0+60x30 0x10
    alert_rule_test:
      - {eval_time: 18m, alertname: ForensicsUploadsLag}
      - eval_time: 25m
        alertname: ForensicsUploadsLag
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: "An incident on a has not reached the store for over 15 minutes"
              description: It would be lost with the host. forensics status gives the reason.
      - {eval_time: 35m, alertname: ForensicsUploadsLag}
