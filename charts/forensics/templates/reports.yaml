{{- if .Values.reports.enabled }}
{{- $reports := .Values.reports }}
{{- $upload := dig "incidents" "upload" dict .Values.config }}
{{- if and (dig "incidents" "encrypt-to" list .Values.config) (not $reports.identitySecret) }}
{{- fail "reports.identitySecret is needed, because config.incidents.encrypt-to is set" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "forensics.name" . }}-reports
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "forensics.labels" (list . "reports") | nindent 4 }}
  annotations: {{- toYaml $reports.serviceAccountAnnotations | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "forensics.name" . }}-reports
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "forensics.labels" (list . "reports") | nindent 4 }}
spec:
  schedule: {{ quote $reports.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # The next run tries again, and the store counts each incident's attempts.
      backoffLimit: 0
      activeDeadlineSeconds: {{ int $reports.deadlineSeconds }}
      template:
        metadata:
          labels: {{- include "forensics.labels" (list . "reports") | nindent 12 }}
        spec:
          {{- include "forensics.pod" (list . $reports) | nindent 10 }}
          restartPolicy: Never
          serviceAccountName: {{ include "forensics.name" . }}-reports
          securityContext:
            fsGroup: 65534
          containers:
            - name: report
              {{- include "forensics.image" . | nindent 14 }}
              command: [forensics]
              args:
                - report
                - --pending
                - {{ $upload.url | required "reports.enabled needs config.incidents.upload.url" | quote }}
                {{- if $reports.identitySecret }}
                - --identity=/run/secrets/forensics/identity
                {{- end }}
                {{- if $reports.redact }}
                - --redact
                {{- end }}
                {{- range $reports.encryptTo }}
                - --encrypt-to={{ . }}
                {{- end }}
              env:
                - {name: TMPDIR, value: /tmp}
                {{- with $upload.endpoint }}
                - {name: AWS_ENDPOINT_URL, value: {{ quote . }}}
                {{- end }}
                {{- with $upload.region }}
                - {name: AWS_REGION, value: {{ quote . }}}
                {{- end }}
              {{- with $reports.credentialsSecret }}
              envFrom:
                - secretRef: {name: {{ quote . }}}
              {{- end }}
              # A replay traces only its own children, which takes no privilege.
              securityContext:
                runAsNonRoot: true
                runAsUser: 65534
                runAsGroup: 65534
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
              resources: {{- toYaml $reports.resources | nindent 16 }}
              volumeMounts:
                - {name: tmp, mountPath: /tmp}
                {{- if $reports.identitySecret }}
                - {name: identity, mountPath: /run/secrets/forensics, readOnly: true}
                {{- end }}
          volumes:
            - name: tmp
              emptyDir: {sizeLimit: {{ $reports.scratchSize }}}
            {{- with $reports.identitySecret }}
            - name: identity
              secret:
                secretName: {{ quote . }}
                defaultMode: 288 # 0440
                items: [{key: identity, path: identity}]
            {{- end }}
{{- end }}
