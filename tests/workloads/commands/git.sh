#!/bin/bash
# Commits, a merge, packing with threads, and a clone.
set -euo pipefail

export GIT_{AUTHOR,COMMITTER}_{NAME=Test,EMAIL=test@example.org,DATE=2020-01-01T00:00:00Z}
git init -q -b main origin
cd origin
for file in 1 2 3 4 5 6; do
    seq "${file}000" >"$file.txt"
done
git add .
git commit -qm first
git checkout -qb side
echo side >>1.txt
git commit -qam second
git checkout -q main
echo main >>2.txt
git commit -qam third
git merge -q --no-edit side
git gc -q
git clone -q --no-local . ../copy
git -C ../copy fsck
git -C ../copy log --stat --topo-order
git grep -c 999
