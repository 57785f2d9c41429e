# shellcheck shell=bash
# Podman and containerd on a root, a state and sockets of their own. This must run in private namespaces.
: "${work:?}" "${here:?}"

isolate() {
    local place
    for place in /run /var/lib /dev/shm; do
        mount -t tmpfs tmpfs $place
    done
    mount -t tmpfs -o ro tmpfs /sys/fs/cgroup
    mount --bind -o ro /etc /etc
    ip link set lo up
    printf '#!/bin/sh\nexec %s --cgroup-manager=disabled "$@"\n' "$(command -v crun)" >"$work/crun"
    chmod +x "$work/crun"
}

podman() {
    command podman --root "$work/podman" --runroot /run/podman-state --storage-driver vfs --runtime crun \
        --cgroup-manager cgroupfs --events-backend none --network-config-dir "$work/networks" "$@"
}

# podman_run NAME [OPTION...] IMAGE [ARGUMENT], under the default seccomp profile
podman_run() {
    podman run --detach --pull never --network none --cgroups disabled --read-only --user 65532 --cap-drop all \
        --security-opt no-new-privileges --ulimit nofile=1024:1024 --ulimit nproc=4096:4096 --name "$@" >/dev/null
}

ctr() {
    command ctr --address /run/test/containerd.sock "$@"
}

# ctr_run [OPTION...] IMAGE NAME
ctr_run() {
    ctr run --detach --null-io --snapshotter native --cgroup '' --runc-binary "$work/crun" --seccomp --read-only "$@"
}

cri() {
    python3 "$here/cri.py" /run/test/containerd.sock "$@"
}

# build_image NAME COMPILER: the program and its libraries, and no shell
build_image() {
    local root=$work/images/$1 library
    mkdir -p "$root"
    "$2" -g -O1 -Wall -Wextra -Werror -o "$root/service" "$here/service.c"
    for library in "${@:3}"; do
        cp --parents --dereference "$library" "$root"
    done
    tar -C "$root" -cf "$root.tar" .
    podman import --quiet --change 'ENTRYPOINT ["/service"]' "$root.tar" "localhost/example/$1:1" >/dev/null
    podman save --quiet --format oci-archive --output "$root.oci" "localhost/example/$1:1"
    ctr images import --snapshotter native "$root.oci" >/dev/null
    ctr --namespace k8s.io images import --snapshotter native "$root.oci" >/dev/null
}

start_runtimes() {
    cat >"$work/containerd.toml" <<END
version = 2
root = "$work/containerd"
state = "/run/test/state"
disabled_plugins = ["io.containerd.internal.v1.opt"]
grpc.address = "/run/test/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/example/musl:1"
disable_apparmor = true
restrict_oom_score_adj = true
cni.conf_dir = "$work/networks"
containerd.snapshotter = "native"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options.BinaryName = "$work/crun"
END
    containerd --config "$work/containerd.toml" >"$work/containerd.log" 2>&1 &
    mkdir -p /run/podman
    await ctr version
    build_image musl musl-gcc /lib/ld-musl-x86_64.so.1
    build_image shop gcc /lib64/ld-linux-x86-64.so.2 /lib/x86_64-linux-gnu/libc.so.6
    podman system service --time 0 unix:///run/podman/podman.sock >"$work/podman.log" 2>&1 &
}
