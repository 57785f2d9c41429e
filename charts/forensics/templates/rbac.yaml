{{- if .Values.daemon.enabled }}
{{- $role := printf "%s:%s" .Release.Namespace (include "forensics.name" .) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "forensics.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "forensics.labels" (list . "daemon") | nindent 4 }}
  annotations: {{- toYaml .Values.daemon.serviceAccountAnnotations | nindent 4 }}
automountServiceAccountToken: {{ .Values.daemon.events }}
{{- if .Values.daemon.events }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ quote $role }}
  labels: {{- include "forensics.labels" (list . "daemon") | nindent 4 }}
rules:
  # An Event lies in the namespace of its pod, which can be any.
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ quote $role }}
  labels: {{- include "forensics.labels" (list . "daemon") | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $role }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "forensics.name" . }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
{{- end }}
