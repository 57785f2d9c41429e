# docs/kubernetes.md explains these, and values.schema.json checks them.

image:
  repository: localhost/forensics # the name that bin/package-image gives it
  tag: ""                         # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []                 # names of Secrets

# forensics.yaml, without data-dir, socket and listen. It becomes a ConfigMap, so put no secret in it.
config:
  opt-in: {enabled: true}         # pods with the annotation forensics.dev/record
#  services:
#    cart: {pod: {namespace: prod, labels: {app: cart}}}
#  incidents:
#    encrypt-to: [age1...]
#    upload: {url: 's3://bucket/prod', endpoint: 'https://store.example:9000'}

daemon:
  enabled: true
  events: true                    # a crash becomes an Event on its pod
  credentialsSecret: ""           # a Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, for uploads
  serviceAccountAnnotations: {}   # for a web identity instead
  dataDir: /var/lib/forensics     # on the node
  # No limits: a throttled daemon loses events, and each ring's page cache would count against a memory limit.
  resources:
    requests: {cpu: 100m, memory: 512Mi}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

# A PodMonitor and a PrometheusRule, for the Prometheus Operator. Without them, no other pod can connect to the daemon.
monitoring:
  enabled: false
  port: 9477
  labels: {}                      # those by which your Prometheus selects both

# A CronJob that runs `forensics report --pending` on config.incidents.upload.url.
reports:
  enabled: false
  schedule: "*/5 * * * *"
  credentialsSecret: ""           # as for the daemon, but these must also list, read and delete
  serviceAccountAnnotations: {}
  identitySecret: ""              # a Secret whose key `identity` holds the output of age-keygen
  redact: false
  encryptTo: []                   # the public keys of those who read the reports
  deadlineSeconds: 21600
  scratchSize: 20Gi               # for one decrypted incident and its unpacked files
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 8Gi}
  nodeSelector: {}
  tolerations: []
  affinity: {}
