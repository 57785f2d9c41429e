package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Signals;
import java.io.IOException;

/** The requests of a puppet that make it wait for its recorder, most of them several times in a row. */
enum Chore {
    MAPPINGS("mappings", 20),
    FORK("forks", 1),
    EXEC("execs", 1),
    PIPELINE("pipeline", 1),
    REWRITES("rewrites", 1),
    CRASHED_WORKER("crash-child", 128 + Signals.SIGSEGV);

    private final String word;
    private final long answer;

    Chore(String word, long answer) {
        this.word = word;
        this.answer = answer;
    }

    /** Returns how long it took. */
    long giveTo(Puppet puppet) throws IOException {
        long startNs = System.nanoTime();
        assertThat(puppet.ask(word, answer)).isEqualTo(answer);
        return System.nanoTime() - startNs;
    }
}
