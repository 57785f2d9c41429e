"""mock_cri.py SOCKET: answers the daemon's two questions in containerd's place. Every pod opts in.

A sandbox's id is NAMESPACE/POD/UID. The numbers are those of fields in the CRI's api.proto.
"""
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc


def field(number, value):
    data = value.encode() if isinstance(value, str) else value
    assert len(data) < 128, "the length must fit one byte"
    return bytes([number << 3 | 2, len(data)]) + data


def container_status(request, context):
    return field(1, field(2, field(1, "app")) + field(8, field(1, "localhost/cart:1")))


def sandbox_status(request, context):
    namespace, pod, uid = request[2:].decode().split("/")
    names = field(1, pod) + field(2, uid) + field(3, namespace)
    return field(1, field(2, names) + field(8, field(1, "forensics.dev/record") + field(2, "true")))


server = grpc.server(ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("runtime.v1.RuntimeService", {
    "ContainerStatus": grpc.unary_unary_rpc_method_handler(container_status),
    "PodSandboxStatus": grpc.unary_unary_rpc_method_handler(sandbox_status),
})])
server.add_insecure_port("unix:" + sys.argv[1])
server.start()
server.wait_for_termination()
