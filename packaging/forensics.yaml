# The configuration of forensicsd. The commented values are the defaults.
# After a change: forensicsd --config /etc/forensics/forensics.yaml --check-config && systemctl reload forensicsd

data-dir: /var/lib/forensics
socket: /run/forensics/control.sock
# listen: 127.0.0.1:9477
# defaults: {mode: auto, window: 60s, checkpoint-interval: 10s, max-ring-size: 2GiB, max-base-size: 16GiB}
# incidents: {max-total-size: 20GiB, max-age: 30d}

# Nothing is recorded until it is named here, or handed over with `forensics run` or `forensics attach`. For example:
# services:
#   cache: {unit: redis-server.service}
#   api: {executable: /opt/api/server, window: 5m}
#   worker: {pid-file: /run/worker.pid}
