# shellcheck shell=bash
# Builds and boots the qemu guests of the tests. The caller sets `work`, the directory for a guest's files.
: "${forensics_root:?}"

require_guest_tools() {
    is_checkout || die "the tests need a checkout of the source, and this is a release"
    ((EUID == 0)) || die "building the guest's image takes root; run this with sudo"
    require_commands qemu-system-x86_64:qemu-system-x86 mmdebstrap:mmdebstrap mke2fs:e2fsprogs gcc:build-essential
}

# ensure_image PACKAGE,...
ensure_image() {
    local builder=$forensics_root/tests/guest/build-image
    image=${XDG_CACHE_HOME:-$HOME/.cache}/forensics/guest-$(cat "$builder" - <<<"$1" | sha256sum | cut -c 1-12)
    if [[ ! -d $image ]]; then
        say "building the guest's image in $image"
        mkdir -p "${image%/*}"
        "$builder" "$image" "$1" >&2
    fi
}

# boot LIMIT KERNEL-ARGUMENTS QEMU-ARGUMENT...
boot() {
    timeout --foreground "$1" qemu-system-x86_64 -nodefaults -display none -no-reboot -kernel "$image/vmlinuz" \
        -append "console=ttyS0 panic=-1 $2" -serial "file:${work:?}/console.log" "${@:3}" </dev/null
}

choose_machine() {
    machine=(-accel kvm -cpu host -smp 2)
    arguments='root=/dev/vda rw quiet mitigations=off'
    # /dev/kvm may open and still run no kernel. This one has no disk, and so ends as soon as it has booted.
    if ! { boot 10s '' -m 256M "${machine[@]}" 2>/dev/null && grep -q 'Unable to mount root' "$work/console.log"; }; then
        say "KVM is not usable, so the guest is emulated, and slow"
        # The CPU has only features that the host has too, since the host replays. With -icount the guest's clock counts
        # instructions, so the timeouts of systemd and the agent hold however slowly the host emulates.
        machine=(-accel tcg -cpu 'Westmere,level=13,+xsave,+xsaveopt,+avx,+fsgsbase' -icount shift=0)
        arguments+=' systemd.setenv=JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1'
    fi
}

# run_guest LIMIT MEMORY KERNEL-ARGUMENTS [QEMU-ARGUMENT...]
# Gives the guest $work/payload, and unpacks its answer into $work/results.
run_guest() {
    tar cf "$work/payload.tar" -C "$work/payload" .
    truncate --size 2G "$work/results.tar"
    say "booting the guest; its console is in $work/console.log"
    boot "$1" "$arguments $3" -m "$2" "${machine[@]}" -initrd "$image/initrd.img" -serial stdio -device virtio-rng-pci \
        -drive "file=$image/root.img,format=raw,if=virtio,snapshot=on" \
        -drive "file=$work/payload.tar,format=raw,if=virtio" \
        -drive "file=$work/results.tar,format=raw,if=virtio" "${@:4}" || die "qemu failed, or the guest did not finish within $1"
    tar xf "$work/results.tar" -C "$work/results"
    rm "$work"/{payload,results}.tar
}
