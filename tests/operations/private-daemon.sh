# shellcheck shell=bash
# A daemon and servers of a script's own, in the scratch folder $work. They end with the script.
: "${forensics_root:?}"

readonly forensics=$forensics_root/bin/forensics
work=
daemon=

enter_scratch_folder() {
    require_commands redis-server:redis-server redis-benchmark:redis-tools curl:curl jq:jq ss:iproute2
    "$forensics" --version >/dev/null
    "$forensics" run --help >/dev/null
    "$forensics_root/bin/forensicsd" --version >/dev/null
    work=$(mktemp -d "${TMPDIR:-/var/tmp}/forensics-$1.XXXXXX")
    # nginx's workers drop their privileges.
    chmod 755 "$work"
    cd "$work" || exit
    export FORENSICS_SOCKET=$work/socket
    trap leave_scratch_folder EXIT
}

leave_scratch_folder() {
    local status=$? running
    mapfile -t running < <(jobs -p)
    kill "${running[@]}" 2>/dev/null || true
    wait
    if ((status == 0)); then
        rm -rf "$work"
    else
        say "the daemon's log and the incidents are kept in $work"
    fi
}

# await COMMAND...
await() {
    local end=$((SECONDS + 120))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < end)) || die "gave up waiting for: $*"
        sleep "${poll_seconds:-0.2}"
    done
}

free_port() {
    local port
    while port=$((20000 + SRANDOM % 10000)) && [[ -n $(ss -Htan "sport = $port") ]]; do :; done
    echo "$port"
}

ask() {
    curl -qsS --noproxy '*' --fail-with-body --unix-socket "$FORENSICS_SOCKET" -X "$1" "http://localhost$2"
}

# Takes the rest of the configuration on stdin.
start_daemon() {
    printf 'data-dir: data\nlisten: 127.0.0.1:0\n%s\n' "$(cat)" >forensics.yaml
    "$forensics_root/bin/forensicsd" --config forensics.yaml 2>daemon.log &
    daemon=$!
    await ask GET /status
}

# start_redis PORT [PREFIX...]: afterwards its pid is in $! and in PORT.pid.
start_redis() {
    "${@:2}" redis-server --bind 127.0.0.1 --port "$1" --pidfile "$work/$1.pid" --save '' \
        --enable-debug-command local >>redis.log &
    await redis-cli -p "$1" ping
}

is_recorded() {
    ask GET /status | jq -e --arg name "$1" '.services[] | select(.name == $name) | .state == "recording" and .checkpoints > 0'
}

# status_field PID FIELD
status_field() {
    awk -v field="$2:" '$1 == field { print $2 }' "/proc/$1/status"
}

daemon_cpu_ticks() {
    awk '{ print $14 + $15 }' "/proc/$daemon/stat"
}
