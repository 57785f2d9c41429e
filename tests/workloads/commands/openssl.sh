#!/bin/bash
# Keys, signatures and ciphers, with whatever random numbers and instructions the CPU offers.
set -euo pipefail

seq 100000 >message
openssl genpkey -quiet -algorithm RSA -pkeyopt rsa_keygen_bits:2048 -out key.pem
openssl pkey -in key.pem -pubout -out public.pem
openssl dgst -sha256 -sign key.pem -out signature message
openssl dgst -sha256 -verify public.pem -signature signature message
openssl enc -aes-256-cbc -pbkdf2 -k secret -in message | openssl enc -d -aes-256-cbc -pbkdf2 -k secret | openssl sha512
openssl rand -hex 32 >&2
cat public.pem >&2
