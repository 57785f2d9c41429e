{{- if .Values.daemon.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "forensics.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "forensics.labels" (list . "daemon") | nindent 4 }}
data:
  forensics.yaml: |
    {{- include "forensics.config" . | nindent 4 }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "forensics.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "forensics.labels" (list . "daemon") | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "forensics.selector" (list . "daemon") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "forensics.labels" (list . "daemon") | nindent 8 }}
      annotations:
        checksum/config: {{ include "forensics.config" . | sha256sum | quote }}
    spec:
      {{- include "forensics.pod" (list . .Values.daemon) | nindent 6 }}
      {{- with .Values.daemon.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      serviceAccountName: {{ include "forensics.name" . }}
      # To see and trace the processes of other pods, and to reach containerd's socket through its shims.
      hostPID: true
      # To detach from every container, and finish an incident that is being sealed.
      terminationGracePeriodSeconds: 90
      containers:
        - name: forensicsd
          {{- include "forensics.image" . | nindent 10 }}
          # A pod cannot ask for these two namespaces of its node. With them, cgroups have the node's paths, and incidents
          # its name. A core of the daemon would hold the memory of other pods.
          command: [nsenter, --target=1, --cgroup, --uts, prlimit, --core=0, forensicsd]
          args: [--config, /etc/forensics/forensics.yaml]
          env:
            - name: FORENSICS_POD_EVENTS
              value: {{ ternary "on" "off" .Values.daemon.events | quote }}
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          {{- with .Values.daemon.credentialsSecret }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          {{- if .Values.monitoring.enabled }}
          ports:
            - {name: metrics, containerPort: {{ int .Values.monitoring.port }}}
          {{- end }}
          securityContext:
            # Kubernetes gives capabilities to no other user.
            runAsUser: 0
            runAsGroup: 0
            privileged: false
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add:
                - SYS_PTRACE # injects the agent, and reads memory and descriptors
                - SYS_ADMIN # opens /proc/PID/map_files, reads seccomp filters, and enters the two namespaces
                - SYS_NICE # puts together the huge pages that a checkpoint has split
                - SYS_RESOURCE # adds the agent's memory to a process's limits on address space and data
                - DAC_READ_SEARCH # reads other users' files under /proc
                - DAC_OVERRIDE # writes their /proc/PID/mem
                - KILL # signals their threads
            # The kernel shows a container's seccomp filter only to a process that has none.
            seccompProfile: {type: Unconfined}
            # The runtimes' AppArmor profile and SELinux type keep a container from processes with another.
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
          startupProbe:
            {{- include "forensics.probe" . | nindent 12 }}
            periodSeconds: 5
            failureThreshold: 60
          readinessProbe:
            {{- include "forensics.probe" . | nindent 12 }}
            periodSeconds: 30
          livenessProbe:
            {{- include "forensics.probe" . | nindent 12 }}
            periodSeconds: 30
          resources: {{- toYaml .Values.daemon.resources | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/forensics, readOnly: true}
            - {name: data, mountPath: /var/lib/forensics}
            - {name: socket, mountPath: /run/forensics}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: {{ include "forensics.name" . }}}
        # Rings, and incidents that await their upload, must outlast the pod.
        - name: data
          hostPath: {path: {{ quote .Values.daemon.dataDir }}, type: DirectoryOrCreate}
        - name: socket
          emptyDir: {}
        - name: tmp
          emptyDir: {}
{{- end }}
