"""Asks containerd for pods as a kubelet does. The numbers are those of fields in the CRI's api.proto.

cri.py SOCKET pod POD-JSON                          prints the sandbox's id
cri.py SOCKET container POD-JSON SANDBOX JSON       prints the container's id
"""
import json
import struct
import subprocess
import sys

NODE, CONTAINER = 2, 1


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, dict):
        return b"".join(field(number, field(1, key) + field(2, text)) for key, text in value.items())
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def call(method, message):
    answer = subprocess.run(
        ["curl", "-sS", "--http2-prior-knowledge", "--unix-socket", sys.argv[1], "--dump-header", "/dev/stderr",
         "-H", "content-type: application/grpc", "-H", "te: trailers", "--data-binary", "@-",
         "http://localhost/runtime.v1.RuntimeService/" + method],
        input=struct.pack(">BI", 0, len(message)) + message, capture_output=True, timeout=120)
    if b"grpc-status: 0" not in answer.stderr:
        sys.exit(answer.stderr.decode())
    return answer.stdout[7:].decode()


# The "node" has only loopback, and its network needs no plugin.
NAMESPACES = field(1, NODE) + field(2, CONTAINER)


def pod_config(pod):
    names = field(1, pod["name"]) + field(2, pod["uid"]) + field(3, pod["namespace"])
    return (field(1, names) + field(6, pod.get("labels", {})) + field(7, pod.get("annotations", {}))
            + field(8, field(2, field(1, NAMESPACES))))


def container_config(container):
    # As a user, on a read-only root, with no new privileges, under the seccomp profile RuntimeDefault.
    security = field(3, NAMESPACES) + field(5, field(1, 65532)) + field(7, 1) + field(11, 1) + field(15, b"")
    return (field(1, field(1, container["name"]) + field(2, container.get("attempt", 0)))
            + field(2, field(1, container["image"]))
            + field(15, field(1, field(4, container.get("memory", 0))) + field(2, security)))


pod = pod_config(json.loads(sys.argv[3]))
if sys.argv[2] == "pod":
    print(call("RunPodSandbox", field(1, pod)))
else:
    config = container_config(json.loads(sys.argv[5]))
    created = call("CreateContainer", field(1, sys.argv[4]) + field(2, config) + field(3, pod))
    call("StartContainer", field(1, created))
    print(created)
