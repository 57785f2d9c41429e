# shellcheck shell=bash
cat >pages.py <<'END'
def application(request, respond):
    with open("site" + request["PATH_INFO"], "rb") as file:
        page = file.read()
    respond("200 OK", [("Content-Length", str(len(page)))])
    return [page]
END
# Workers retire, so some are forked during the recording.
exec gunicorn --bind "127.0.0.1:$1" --workers 2 --max-requests 500 --worker-tmp-dir . pages
