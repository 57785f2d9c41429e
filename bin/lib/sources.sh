# shellcheck shell=bash
# Lists the files that the checks outside Maven cover, each ended by a NUL.

source_files() {
    local directory=$1
    shift
    find "$directory" \( -name target -o -name .git -o -name node_modules \) -prune -o -type f \( "$@" \) -print0
}

c_files() {
    source_files "$1" -name '*.[ch]'
}

shell_scripts() {
    local file
    source_files "$1" -name '*.sh' -o ! -name '*.*' | while IFS= read -r -d '' file; do
        if [[ $file == *.sh ]] || head -n 1 "$file" | grep -qaE '^#!.*[/ ](ba)?sh\b'; then
            printf '%s\0' "$file"
        fi
    done
}
