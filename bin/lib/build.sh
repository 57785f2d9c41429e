# shellcheck shell=bash
# Where the launcher, the command line and the daemon are, and how a checkout builds them.
#
# A product is stale when one of its sources is newer. Folders count as sources, which catches a deleted file.
# A release has no pom.xml and builds nothing.
: "${forensics_root:?}"

if is_checkout; then
    forensics_launcher=$forensics_root/src/agent/target/native/forensics-launch
    forensics_cli_jar=$forensics_root/forensics-cli/target/forensics-cli.jar
    forensics_daemon_jar=$forensics_root/daemon/target/quarkus-app/quarkus-run.jar
    forensics_demo=$forensics_root/target/demo/server
else
    forensics_launcher=$forensics_root/lib/forensics-launch
    forensics_cli_jar=$forensics_root/lib/cli/forensics-cli.jar
    forensics_daemon_jar=$forensics_root/lib/daemon/quarkus-run.jar
    forensics_demo=$forensics_root/lib/demo/server
fi
# shellcheck disable=SC2034 # Read by the scripts that source this one.
forensics_class_archive=${forensics_cli_jar%.jar}.jsa

# is_fresh PRODUCT MODULE...
is_fresh() {
    local product=$1 module sources=("$forensics_root/pom.xml")
    shift
    for module in "$@"; do
        sources+=("$forensics_root/$module"/{pom.xml,Makefile,src/main,*.c})
    done
    [[ -f $product && -z $(find "${sources[@]}" -newer "$product" -print -quit 2>/dev/null) ]]
}

lock_checkout() {
    flock "$1" --timeout 1 9 || { say "waiting for another build" && flock "$1" 9; }
}

# ensure NAME BUILD-FUNCTION PRODUCT MODULE...
ensure() {
    local name=$1 build=$2 product=$3
    shift 2
    if ! is_checkout; then
        [[ -f $product ]] || die "$product is missing; unpack or install the release again"
        return
    fi
    (
        # Even looking needs the lock: a product that is still being written looks fresh.
        lock_checkout --shared
        is_fresh "$@" && exit
        [[ -w $forensics_root ]] || die "$name needs building; run this once as the owner of $forensics_root"
        lock_checkout --exclusive
        is_fresh "$@" && exit
        say "building $name"
        # The product is dated from the start of its build, so that an edit made meanwhile is not missed.
        local started
        started=$(date +@%s.%N)
        "$build" 9<&- || die "could not build $name; the reason is above"
        [[ -f $product ]] || die "the build did not produce $product"
        touch --date="$started" "$product"
    ) 9<"$forensics_root" </dev/null >&2 || exit 2
}

package_module() {
    require_build_tools
    maven --quiet -Dmaven.test.skip=true --projects "$1" --also-make package
}

build_launcher() {
    require_commands gcc:build-essential make:make objcopy:binutils
    make -s -C "$forensics_root/src/agent" OUT="$forensics_root/src/agent/target"
}

build_cli() {
    # Maven would overwrite these in place, under any JVM that has them open.
    rm -rf "$forensics_cli_jar" "$forensics_root/forensics-cli/target/lib"
    package_module forensics-cli
}

build_daemon() {
    package_module daemon
}

build_demo() {
    require_commands gcc:build-essential make:make
    make -s -C "$forensics_root/demo"
}

ensure_demo() {
    ensure "the demo" build_demo "$forensics_demo" demo
}

ensure_launcher() {
    ensure "the launcher" build_launcher "$forensics_launcher" src/agent
}

ensure_cli() {
    local forensics_was_built=
    [[ ! -d ${forensics_cli_jar%/*} ]] || forensics_was_built=yes
    ensure "the command line" build_cli "$forensics_cli_jar" \
        src/{linux,x86,trace,store,agent,record,replay,debug,report} forensics-cli
    # A user builds once. A developer should not wait for the archive after every edit.
    [[ -n $forensics_was_built ]] || "$forensics_root/bin/lib/share-classes" || true
}

ensure_daemon() {
    ensure "the daemon" build_daemon "$forensics_daemon_jar" src/{linux,x86,trace,store,agent,record,replay} daemon
}
