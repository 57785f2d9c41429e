{{- if and .Values.daemon.enabled .Values.monitoring.enabled }}
{{- $labels := merge (include "forensics.labels" (list . "daemon") | fromYaml) .Values.monitoring.labels }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "forensics.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "forensics.selector" (list . "daemon") | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      path: /metrics
      # A series' namespace, pod and container are the recorded ones, and not the daemon's.
      honorLabels: true
      # The alerts expect this job, and name the instance.
      relabelings:
        - {action: replace, targetLabel: job, replacement: forensics}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_node_name]}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "forensics.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  {{- .Files.Get "alerts.yml" | required "the chart's alerts.yml is missing; it is a link to config/alerts.yml" | nindent 2 }}
{{- end }}
