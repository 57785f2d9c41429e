import sys


def serve(bug, request):
    # One line, so that only the exception's type tells the two bugs apart.
    return int(request) if bug == "1" else {}[request]


serve(*sys.argv[1:])
