# The configuration of forensicsd. The values shown are the defaults; operations.md explains every key.
# Check a change with `forensicsd --config FILE --check-config`, and apply it with SIGHUP.

# data-dir: /var/lib/forensics
# socket: /run/forensics/control.sock
# listen: 127.0.0.1:9477          # /metrics and /health, or off
# log: info                       # or, for single packages, [info, record=debug]

# Each service may set any of these for itself.
defaults:
  window: 60s                     # how much of the past an incident holds
  checkpoint-interval: 10s
  max-ring-size: 2GiB             # these two limits win over the window
  max-base-size: 16GiB
  arena-size: 64MiB               # counts against the service's memory limit
  cpu-baseline: native            # x86-64-v2, -v3 or -v4 lets an older machine replay
  mode: auto                      # exact while that is cheap, else observed; or exact, observe
  # token-wait-budget: 25%        # the share of time lost to waiting, above which auto observes; or off
  stall-limit: 50ms               # the longest that a slow or dead daemon holds a service up
  allow-async-io: true            # with false, io_uring and AIO answer ENOSYS
  trap-generated-code: true
  exit-codes: auto                # failures of a main process or a long-lived worker; or [1, 70], nonzero, []
  on-output: []                   # regular expressions, such as ['panic:', 'Traceback \(most recent']
  record-after-trigger: 0s
  raise-memory-limit: true        # a unit's or a container's, by what recording takes of it

incidents:
  max-total-size: 20GiB
  max-age: 30d
  # min-free-space: 1GiB
  rate-period: 1h
  max-per-signature: 3
  max-per-service: 10
  # on-incident: [/usr/local/bin/upload-incident, "{path}", "{id}"]
  # encrypt-to: [age1...]         # public keys from age-keygen; see fleet.md
  # upload: {url: 's3://bucket/prefix', endpoint: 'https://store.example:9000', max-rate: 20MiB}

# opt-in: {enabled: true}          # containers with the annotation forensics.dev/record; see containers.md

services:
  # cache: {unit: redis-server.service}
  # api: {executable: /opt/api/server, user: api, window: 5m}
  # worker: {pid-file: /run/worker.pid}
  # jobs: {cgroup: /batch.slice/jobs.scope}
  # shop: {container: {image: example/shop}}
  # cart: {pod: {namespace: prod, labels: {app: cart}}}
