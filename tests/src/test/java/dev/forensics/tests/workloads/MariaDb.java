package dev.forensics.tests.workloads;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** MariaDB with InnoDB's native AIO. Its table is larger than its buffer pool, so it keeps reading and writing. */
final class MariaDb extends LoadedServer {
    private static final int ROWS = 12_000;
    private static final int ROWS_OF_A_CHANGE = 400;
    private static final String SETTINGS = "--no-defaults --datadir=%s/data --user=" + System.getProperty("user.name")
            + " --innodb-buffer-pool-size=8M --innodb-log-file-size=16M --innodb-flush-log-at-trx-commit=2";

    private long changes;

    MariaDb(Path work) {
        super(work);
    }

    @Override
    public List<String> prepare() {
        String settings = SETTINGS.formatted(work);
        run(words("mariadb-install-db " + settings + " --skip-test-db"));
        return words("/usr/sbin/mariadbd " + settings + " --innodb-use-native-aio=1 --skip-grant-tables"
                + " --bind-address=127.0.0.1 --socket=socket --port=" + port);
    }

    private List<String> client(String statements) {
        List<String> command = new ArrayList<>(words("mariadb --no-defaults -N -B -h 127.0.0.1 -P " + port + " -e"));
        command.add(statements);
        return command;
    }

    private String ask(String statements) {
        return run(client(statements)).strip();
    }

    @Override
    boolean isReady() {
        return Native.run(work, client("select 1")).status() == 0;
    }

    @Override
    public void awaitReady() {
        super.awaitReady();
        assertThat(ask("select @@innodb_use_native_aio")).as("native AIO").isEqualTo("1");
        ask("create or replace database shop; use shop; create table stock(id int primary key, amount int, note text);"
                + " insert into stock select seq, 0, repeat(md5(seq), 30) from seq_1_to_" + ROWS);
        changes = 0;
    }

    @Override
    public long load(Duration duration) throws IOException {
        long count = Clients.run(duration, session -> {
            int first = 1 + session * 7 % (ROWS / ROWS_OF_A_CHANGE) * ROWS_OF_A_CHANGE;
            assertThat(ask("update shop.stock set amount = amount + 1 where id between " + first + " and "
                            + (first + ROWS_OF_A_CHANGE - 1)
                            + "; select count(*) from shop.stock where binary note = repeat(md5(id), 30)"))
                    .isEqualTo(String.valueOf(ROWS));
            return 1;
        });
        changes += count;
        assertThat(ask("select sum(amount) from shop.stock")).isEqualTo(String.valueOf(changes * ROWS_OF_A_CHANGE));
        return count;
    }
}
