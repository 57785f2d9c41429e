{{/* Short enough for a suffix, since a CronJob's name may have only 52 characters. */}}
{{- define "forensics.name" -}}
{{ ternary .Release.Name (printf "%s-forensics" .Release.Name) (contains "forensics" .Release.Name) | trunc 44 | trimSuffix "-" }}
{{- end }}

{{/* These two take a list of the root and the component. */}}
{{- define "forensics.selector" -}}
app.kubernetes.io/name: forensics
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "forensics.labels" -}}
{{ include "forensics.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "forensics.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{/* What both pods have. It takes a list of the root and the pod's values. */}}
{{- define "forensics.pod" -}}
enableServiceLinks: false
nodeSelector:
  {{- merge (dict "kubernetes.io/os" "linux" "kubernetes.io/arch" "amd64") (last .).nodeSelector | toYaml | nindent 2 }}
{{- with (last .).tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with (last .).affinity }}
affinity: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "forensics.config" -}}
{{- $host := ternary "0.0.0.0" "127.0.0.1" .Values.monitoring.enabled }}
{{- $places := dict "data-dir" "/var/lib/forensics" "socket" "/run/forensics/control.sock" }}
{{- $_ := set $places "listen" (printf "%s:%d" $host (int .Values.monitoring.port)) }}
{{- merge $places .Values.config | toYaml }}
{{- end }}

{{/* The kubelet's own HTTP probe could not reach loopback, and the image has no curl. */}}
{{- define "forensics.probe" -}}
exec:
  command:
    - bash
    - -c
    - >-
      exec 3<>/dev/tcp/127.0.0.1/{{ int .Values.monitoring.port }} &&
      printf 'GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n' >&3 &&
      read -r -t 4 _ status _ <&3 && [[ $status == 200 ]]
timeoutSeconds: 5
{{- end }}
