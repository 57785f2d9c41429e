"""Prints Podman's default seccomp profile as BPF, as it is for a container with no capability."""
import json
import sys

import seccomp

with open("/usr/share/containers/seccomp.json") as file:
    profile = json.load(file)
rules = seccomp.SyscallFilter(seccomp.ERRNO(profile["defaultErrnoRet"]))
for rule in profile["syscalls"]:
    needs = rule["includes"]
    if "caps" in needs or "amd64" not in needs.get("arches", ["amd64"]):
        continue
    action = seccomp.ALLOW if rule["action"] == "SCMP_ACT_ALLOW" else seccomp.ERRNO(rule["errnoRet"])
    tests = [seccomp.Arg(test["index"], getattr(seccomp, test["op"].removeprefix("SCMP_CMP_")), test["value"])
             for test in rule["args"] or []]
    for name in rule["names"]:
        if seccomp.resolve_syscall(seccomp.Arch.X86_64, name) >= 0:
            rules.add_rule(action, name, *tests)
rules.export_bpf(sys.stdout)
