#!/bin/bash
# SQLite in WAL mode: alone, then two writers that share the index of the log while a third process keeps it open.
set -euo pipefail

sqlite3 test.db <<'END'
pragma journal_mode = wal;
create table numbers(writer, value, noise);
insert into numbers select 0, value, random() from generate_series(1, 5000);
create index by_noise on numbers(noise);
select count(*), sum(value) from numbers;
END

write_rows() {
    for value in {1..100}; do
        echo "insert into numbers values($1, $value, random());"
    done | sqlite3 -bail -cmd '.timeout 60000' -cmd 'pragma synchronous = normal' test.db
}

coproc reader { sqlite3 test.db; }
echo 'select count(*) from numbers;' >&"${reader[1]}"
read -r count <&"${reader[0]}"
write_rows 1 &
first=$!
write_rows 2
wait $first
echo 'select count(*) from numbers;' >&"${reader[1]}"
read -r later <&"${reader[0]}"
echo .quit >&"${reader[1]}"
wait
echo "$count, then $later"
sqlite3 test.db 'pragma integrity_check; select writer, sum(value) from numbers group by writer'
sqlite3 test.db 'select max(noise) from numbers' >&2
