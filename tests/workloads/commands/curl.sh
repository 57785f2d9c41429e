#!/bin/bash
# Downloads over TLS from a server on loopback, which is recorded too.
set -euo pipefail

seq 50000 >numbers.txt
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=localhost \
    -keyout key.pem -out certificate.pem 2>/dev/null
mkfifo announcements
timeout 120 openssl s_server -accept 127.0.0.1:0 -naccept 2 -key key.pem -cert certificate.pem -WWW >announcements &
exec 3<announcements
while read -r word address <&3 && [[ $word != ACCEPT ]]; do :; done
url=https://localhost:${address##*:}/numbers.txt
curl -4 -sSf --cacert certificate.pem "$url" | sha256sum
curl -4 -sSf --cacert certificate.pem -o copy.txt -w '%{stderr}%{time_total} %{local_port}\n' "$url"
wait $!
cmp numbers.txt copy.txt
