# shellcheck shell=bash
# Messages, Debian packages and Maven, for the scripts in bin/. They set forensics_root first.
# Assigning to a name that the caller exported would change a recorded program's environment, hence the prefix.
: "${forensics_root:?}"

say() {
    printf 'forensics: %s\n' "$*" >&2
}

die() {
    say "$@"
    exit 2
}

is_checkout() {
    [[ -f $forensics_root/pom.xml ]]
}

install_packages() {
    (($# > 0)) || return 0
    local installer=("$forensics_root/bin/lib/install-packages" "$@")
    command -v apt-get >/dev/null || die "install this system's equivalents of the Debian packages: $*"
    if ((EUID != 0)); then
        sudo -n true 2>/dev/null || die "packages are missing; install them with: sudo ${installer[0]@Q} $*"
        installer=(sudo -n "${installer[@]}")
    fi
    say "installing Debian packages: $*"
    "${installer[@]}" </dev/null >&2 || die "could not install $*; apt's reason is above"
}

# Takes COMMAND:PACKAGE pairs. A command that came from elsewhere than Debian will do.
require_commands() {
    local pair missing=()
    for pair in "$@"; do
        command -v "${pair%:*}" >/dev/null || missing+=("${pair##*:}")
    done
    install_packages "${missing[@]}"
}

require_packages() {
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    install_packages "${missing[@]}"
}

require_build_tools() {
    require_commands "${JAVA_HOME:+$JAVA_HOME/bin/}javac:default-jdk-headless" mvn:maven \
        gcc:build-essential make:make objcopy:binutils
}

maven() {
    local options=(--batch-mode --no-transfer-progress -Dstyle.color=never) home
    # Maven ignores HOME, and an account such as nobody has no home of its own.
    home=$(getent passwd "$EUID" | cut -d : -f 6) || true
    [[ -w $home ]] || options+=("-Dmaven.repo.local=$forensics_root/target/maven-repository")
    (cd "$forensics_root" && mvn "${options[@]}" "$@" </dev/null)
}
