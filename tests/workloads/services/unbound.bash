# shellcheck shell=bash
cat >config <<END
server:
    interface: 127.0.0.1@$1
    num-threads: 2
    directory: "$PWD"
    chroot: ""
    pidfile: ""
    use-syslog: no
    module-config: iterator
    local-zone: . refuse
    local-zone: test. static
$(awk '{ print "    local-data: \"" $2 ". A", $1 "\"" }' hosts)
remote-control:
    control-enable: no
END
exec unbound -d -c "$PWD/config"
