#!/bin/sh
# Written by `forensics enable`, and removed by the last `forensics disable`.
# Its drop-ins have a copy of their unit's command. This overrides each one whose unit has changed since.
export LC_ALL=C
forensics='@COMMAND@'
launcher='@LAUNCHER@'
name='@DROP_IN@'
directories='@DIRECTORIES@'
case $0 in
*/etc/systemd/system-generators/*) root=${0%/etc/systemd/system-generators/*} ;;
*) root= ;;
esac

# checksum PATTERNS
checksum() {
    for directory in $directories; do (
        cd "$root/$directory" 2>/dev/null || exit
        for file in $1; do
            if [ -f "$file" ] && [ "${file##*/}" != "$name" ]; then
                printf '%s ' "$directory"
                sha256sum -- "$file"
            fi
        done
    ); done | sha256sum | cut -d ' ' -f 1
}

if [ "$1" = --checksum ]; then
    checksum "$2"
    exit
fi

early=${2:?expected the three directories of a generator}
is_stale=
for drop_in in "$root"/etc/systemd/system/*.service.d/"$name"; do
    [ -f "$drop_in" ] || continue
    if [ -x "$root$launcher" ] &&
        [ "$(checksum "$(sed -n 's/^Sources=//p' "$drop_in")")" = "$(sed -n 's/^Checksum=//p' "$drop_in")" ]; then
        continue
    fi
    # Whatever fails from here on, the unit starts with its own command.
    folder=${drop_in%/*}
    mkdir -p "$early/${folder##*/}"
    echo "# Forensics is missing, or could not bring its drop-in up to date." >"$early/${folder##*/}/$name"
    is_stale=yes
done
if [ -n "$is_stale" ] && [ -x "$root$launcher" ]; then
    timeout 20 "$forensics" enable --root "$root/" --refresh-into "$early"
fi
exit 0
