# shellcheck shell=bash
cat >config <<END
global
    nbthread 2
    maxconn 200
    user haproxy
# In place of the name servers of the host.
resolvers default
defaults
    mode http
    retries 0
    timeout connect 60s
    timeout client 60s
    timeout server 60s
listen web
    bind 127.0.0.1:$1
    stick-table type ip size 1k store http_req_rate(10s)
    http-request track-sc0 src
    server origin 127.0.0.1:$2 check
END
# With a master process, as in Debian's unit.
exec haproxy -W -db -f config
