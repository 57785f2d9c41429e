# shellcheck shell=bash
# What the checks are written in. They ask the daemon with curl, since a JVM starts slowly under emulation.

readonly patience_seconds=240

fail() {
    echo "    $*" >&2
    return 1
}

# await COMMAND...
await() {
    local end=$((SECONDS + patience_seconds))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < end)) || fail "gave up waiting for: $*" || return
        sleep 1
    done
}

equal() {
    [[ $1 == "$2" ]] || fail "line ${BASH_LINENO[0]}: got '$1', expected '$2'"
}

ask() {
    curl -sS --fail-with-body --unix-socket /run/forensics/control.sock -X "$1" "http://localhost$2"
}

property() {
    systemctl show --value --property "$2" "$1"
}

has_property() {
    [[ $(property "$1" "$2") == "$3" ]]
}

# has_replaced UNIT OLD-PID
has_replaced() {
    has_property "$1" SubState running && ! has_property "$1" MainPID "$2"
}

# is_recorded SERVICE UNIT
is_recorded() {
    ask GET /status | jq -e --arg name "$1" --argjson pid "$(property "$2" MainPID)" \
        '.services[] | select(.name == $name) | .state == "recording" and .window_seconds > 0 and any(.pids[]; . == $pid)'
}

knows_service() {
    ask GET /status | jq -e --arg name "$1" 'any(.services[]; .name == $name)'
}

# select_service 'NAME: SELECTOR', beside the first
select_service() {
    sed -i "s|^services: {|&$1, |" /etc/forensics/forensics.yaml
    systemctl reload forensicsd
}

incident_count() {
    ask GET /incidents | jq '.incidents | length'
}

# keep_incident NAME SERVICE SIGNAL PID: waits for that crash, and hands it to the host for replay.
keep_incident() {
    await find_incident "${@:2}"
    cp "$(find_incident "${@:2}")" "/results/$1.incident"
}

find_incident() {
    ask GET /incidents | jq -er --arg service "$1" --arg signal "$2" --argjson pid "$3" \
        'first(.incidents[] | select(.service == $service and .signal == $signal and .pid == $pid)) | .path'
}

# keep_snapshot NAME SERVICE
keep_snapshot() {
    cp "$(ask POST "/services/$2/snapshot" | jq -er .path)" "/results/$1.incident"
}

# Counts in Redis, and checks that no request was lost.
load_redis() {
    redis-cli del count >/dev/null
    redis-benchmark -q -c 4 -n 2000 incr count >/dev/null
    equal "$(redis-cli get count)" 2000
}

# Sends one request to the activated service, and prints its answer.
request() {
    exec 8<>/dev/tcp/127.0.0.1/7000
    printf %s "$1" >&8
    timeout "$patience_seconds" head -n 1 <&8
    exec 8<&-
}
