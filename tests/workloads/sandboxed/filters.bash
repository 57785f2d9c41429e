# shellcheck shell=bash
# Shared by the scripts of this folder.

has_filter() {
    local child children=()
    grep -qs '^Seccomp:.2' "/proc/$1/status" && return
    read -r -a children 2>/dev/null <"/proc/$1/task/$1/children" || true
    for child in "${children[@]}"; do
        has_filter "$child" && return
    done
    return 1
}

# Runs a command until it succeeds, for up to a minute.
await() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline))
        sleep 0.1
    done
}

# Opens descriptor 3.
connect() {
    { exec 3<>"/dev/tcp/127.0.0.1/$1"; } 2>/dev/null
}
