package dev.forensics.tests.language.java;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.report.Report;
import dev.forensics.report.language.LanguageTask;
import dev.forensics.tests.language.LanguageRun;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Who waits for whom in a JVM, and the stacks of its virtual threads. */
class JavaLocksTest {
    @TempDir
    Path directory;

    static Stream<Arguments> jvms() {
        return JavaPrograms.jvmsWith(
                1,
                "-XX:+UseG1GC",
                "-XX:+UseSerialGC -Xcomp -XX:TieredStopAtLevel=1 -XX:CompileCommand=compileonly,Locks::*"
                        + " -XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockExperimentalVMOptions -XX:LockingMode=2");
    }

    private static Report.ThreadState named(Report report, String name) {
        return report.threads().stream()
                .filter(thread -> thread.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    @ParameterizedTest
    @MethodSource("jvms")
    void aDeadlockOverAMonitorAndALockIsNamed(String jvm, String options) throws IOException {
        JavaPrograms.compile(directory, "Locks");
        Report report = LanguageRun.observed(directory, JavaPrograms.command(jvm, directory, options + " Locks"))
                .report();
        Report.ThreadState first = named(report, "first");
        Report.ThreadState second = named(report, "second");

        assertThat(report.deadlock()).containsExactlyInAnyOrder(first.tid(), second.tid());
        assertThat(first.waitsFor())
                .contains(
                        "java.util.concurrent.locks.ReentrantLock at", "held by thread " + second.tid() + " (second)");
        assertThat(second.waitsFor())
                .contains("the monitor of the Locks$Ledger", "held by thread " + first.tid() + " (first)");
        assertThat(named(report, "patient").waitsFor()).endsWith("(stubborn), with a timeout");
        assertThat(named(report, "idle").waitsFor()).isEqualTo("to be notified on the class Locks");
        assertThat(LanguageRun.places(first.stack(), "java"))
                .contains(JavaPrograms.place("Locks.monitorThenLock", "first waits"));
        assertThat(report.threads())
                .allSatisfy(thread -> assertThat(LanguageRun.places(thread.stack(), "java"))
                        .noneMatch(place -> place.startsWith("<")));
        assertThat(report.failure()).isNull();
        if (jvm.contains("openjdk-21")) {
            assertVirtualThreads(report.tasks());
        }
    }

    private static void assertVirtualThreads(List<LanguageTask> tasks) throws IOException {
        String descending = JavaPrograms.place("Locks.descend", "descends");
        assertThat(tasks).hasSize(2).flatMap(LanguageTask::stack).allMatch(frame -> frame.unreadable() == null);
        assertThat(tasks.get(0).waitsFor()).contains("ReentrantLock", "(second)");
        assertThat(LanguageRun.places(tasks.get(0).stack(), "java"))
                .filteredOn(descending::equals)
                .hasSize(3);
        assertThat(LanguageRun.places(tasks.get(1).stack(), "java"))
                .filteredOn(descending::equals)
                .hasSize(40);
        assertThat(tasks.get(1).stack())
                .anyMatch(frame -> frame.calls("java.util.concurrent.ForkJoinWorkerThread.run"::equals));
    }
}
