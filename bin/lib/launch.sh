# shellcheck shell=bash
# Replaces the script with the JVM or the launcher. A recorded program inherits this process's environment and
# descriptors, and must find them as the caller left them.
: "${forensics_root:?}"

forensics_java=${JAVA_HOME:+$JAVA_HOME/bin/}java

# shellcheck disable=SC2034 # Read by the scripts that source this one.
forensics_jvm_flags=(
    # Chronicle Queue
    --add-opens=java.base/java.lang.reflect=ALL-UNNAMED
    --add-opens=java.base/sun.nio.ch=ALL-UNNAMED
    --add-exports=java.base/jdk.internal.ref=ALL-UNNAMED
    -Dchronicle.analytics.disable=true
    -Dchronicle.announcer.disable=true
    # Footprint
    -XX:+UseSerialGC -Xms32m -XX:-UsePerfData
    # The log tells errors apart by their stack traces.
    -XX:-OmitStackTraceInFastThrow
    # Standard output belongs to the recorded program and to --json.
    -XX:+DisplayVMOutputToStderr -Xlog:disable -Xlog:all=warning:stderr
    "-Dforensics.home=$forensics_root"
)

require_java() {
    command -v "$forensics_java" >/dev/null && return
    [[ -z ${JAVA_HOME:-} ]] || die "JAVA_HOME is $JAVA_HOME, which has no bin/java; correct it or unset it"
    if is_checkout; then
        require_build_tools
    else
        install_packages default-jre-headless
    fi
}

# Tells the JVM which descriptors above 2 the caller passed in. Bash's own are close-on-exec.
export_inherited_descriptors() {
    local info key value descriptors=() IFS=$' \t\n' close_on_exec=$((8#2000000))
    for info in "/proc/$$/fdinfo"/*; do
        [[ ${info##*/} -gt 2 && -e $info ]] || continue
        while read -r key value; do
            if [[ $key == flags: ]] && ((!(8#$value & close_on_exec))); then
                descriptors[${info##*/}]=${info##*/}
            fi
        done 2>/dev/null <"$info"
    done
    IFS=,
    export FORENSICS_INHERITED_FDS="${descriptors[*]}"
}

# Under the C locale of cron and containers, the JVM could open no file whose name is not ASCII. A recorded program
# gets the caller's LC_ALL back.
use_utf8_file_names() {
    export FORENSICS_CALLERS_LOCALE=${LC_ALL+LC_ALL=$LC_ALL}
    export LC_ALL=C.UTF-8 2>/dev/null
}

# Execs a command after undoing what bash itself does to the environment. Only those few variables go through env's
# arguments, which every user can read.
exec_in_callers_environment() {
    local forensics_name forensics_entry forensics_entries forensics_unset=() forensics_set=()
    mapfile -d '' forensics_entries </proc/$$/environ
    for forensics_name in _ PWD OLDPWD SHLVL SHELLOPTS BASHOPTS BASH IFS OPTIND OPTERR PS1 PS2 PS4; do
        forensics_unset+=(-u "$forensics_name")
        for forensics_entry in "${forensics_entries[@]}"; do
            [[ $forensics_entry != "$forensics_name="* ]] || forensics_set+=("$forensics_entry")
        done
    done
    # env would take a path with an equals sign for one more variable.
    [[ $1 != *=* ]] || set -- nice -n 0 "$@"
    exec /usr/bin/env "${forensics_unset[@]}" "${forensics_set[@]}" "$@"
}
