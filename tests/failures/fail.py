import sys


def serve(bug, request):
    if bug == "1":
        return int(request)
    return {}[request]


serve(*sys.argv[1:])
