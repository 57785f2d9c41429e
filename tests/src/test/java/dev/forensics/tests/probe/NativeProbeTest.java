package dev.forensics.tests.probe;

import static dev.forensics.tests.probe.ProbedPrograms.build;
import static dev.forensics.tests.probe.ProbedPrograms.hits;
import static dev.forensics.tests.probe.ProbedPrograms.lineEnding;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.report.probe.ProbeHit;
import dev.forensics.tests.cli.BashSession;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.support.Recorded;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NativeProbeTest {
    @TempDir
    Path directory;

    private Path record(String building) throws Exception {
        return LanguageRun.exact(directory, List.of(build(directory, building))).incident();
    }

    @ParameterizedTest
    @ValueSource(strings = {"-O0", "-O2 -static"})
    void valuesAreThoseOfEachHitInEveryProcess(String flags) throws Exception {
        List<ProbeHit> hits = hits(
                record("gcc -g -pthread $S/orders.c -o program " + flags),
                lineEnding("orders.c", "// shipping"),
                "*order",
                "order->next->id",
                "weight",
                "shipped * 2 + order->parts[1] < 0",
                "(unsigned char) order->discount",
                "100 / order->rush",
                "order->parts[3]",
                "order->parts[-1]");
        assertThat(hits).hasSize(3);
        assertThat(hits.get(0).values().values())
                .satisfiesExactly(
                        order -> assertThat(order)
                                .startsWith("{id = 7, state = PAID, rush = 1, discount = -3, price = 2.5,"
                                        + " buyer = \"ann \\x1b[2J\", code = \"ab\", parts = [1, -2, 3], next = 0x"),
                        id -> assertThat(id).isEqualTo("8"),
                        weight -> assertThat(weight).isEqualTo("1.5"),
                        comparison -> assertThat(comparison).isEqualTo("true"),
                        cast -> assertThat(cast).isEqualTo("253"),
                        quotient -> assertThat(quotient).isEqualTo("100"),
                        after -> assertThat(after).isEqualTo("<unreadable>"),
                        before -> assertThat(before).isEqualTo("<unreadable>"));
        assertThat(hits.get(1).pid()).isNotEqualTo(hits.get(0).pid());
        assertThat(hits.get(1).values())
                .containsEntry("order->next->id", "<unreadable>")
                .containsEntry("100 / order->rush", "<unreadable>");
    }

    /** Each place is one at or beside which the replay has to find preemptions. */
    @Test
    void racingThreadsGiveEveryHitOnceAndInOrder() throws Exception {
        int rounds = 500_000;
        String program = build(directory, "gcc -g -O2 -pthread $S/orders.c -o program");
        try (Recorded recorded = new Recorded(
                directory, Recorded.whole().checkpointInterval(Duration.ofMillis(20)), List.of(program, "" + rounds))) {
            assertThat(recorded.awaitEnd()).isZero();
            recorded.seal();
            Map<Integer, long[]> threads = new HashMap<>();
            ProbedPrograms.probe(recorded.incident(), "tick", List.of(), hit -> {
                long[] countAndSum = threads.computeIfAbsent(hit.tid(), tid -> new long[2]);
                long round = Long.parseLong(hit.values().get("round"));
                countAndSum[0] += round == countAndSum[0] ? 1 : rounds;
                countAndSum[1] += round * Long.parseLong(hit.values().get("seen"));
            });
            assertThat(threads.values()).extracting(each -> each[0]).containsExactly((long) rounds, (long) rounds);
            assertThat(threads.values())
                    .extracting(each -> Long.toString(each[1]))
                    .containsExactlyInAnyOrderElementsOf(
                            recorded.stdout().lines().toList());
        }
    }

    @Test
    void cxxHasItsStringsVectorsAndMembers() throws Exception {
        assertThat(hits(
                        record("g++ -g -O1 $S/basket.cpp -o program"),
                        "Basket::add",
                        "item",
                        "*this",
                        "prices[0]",
                        "len(name)"))
                .extracting(hit -> List.copyOf(hit.values().values()))
                .containsExactly(
                        List.of(
                                "\"tea\"",
                                "{{name = \"a basket with a long name\"}, prices = []}",
                                "<unreadable>",
                                "25"),
                        List.of("\"rye\"", "{{name = \"a basket with a long name\"}, prices = [7]}", "7", "25"));
    }

    @Test
    void goCountsACallOnceAlthoughItsStackGrows() throws Exception {
        List<ProbeHit> hits = hits(
                record("go build -o program $S/quote.go"),
                "main.quote",
                "*user",
                "item",
                "rate",
                "depth",
                "main.quotes");
        assertThat(hits)
                .extracting(hit -> List.copyOf(hit.values().values()))
                .containsExactlyElementsOf(IntStream.rangeClosed(0, 20)
                        .mapToObj(call -> List.of(
                                "{Name = \"ann\", Marks = [3, 4]}", "\"tea\"", "1.5", "" + (20 - call), "" + call))
                        .toList());
    }

    @Test
    void strippedGoStillHasItsFunctionsAndLines() throws Exception {
        Path incident = record("go build -ldflags='-s -w' -o program $S/quote.go");
        assertThat(hits(incident, "main.quote", "$arg4"))
                .extracting(hit -> Integer.parseInt(hit.values().get("$arg4")))
                .containsExactlyElementsOf(
                        IntStream.rangeClosed(0, 20).mapToObj(call -> 20 - call).toList());
        assertThat(hits(incident, lineEnding("quote.go", "// counting"))).hasSize(21);
    }

    @Test
    void theCommandPrintsLinesInOrderOfTimeAndExplainsWhatItCannotDo() throws Exception {
        build(directory, "gcc -g -O2 -pthread $S/orders.c -o program");
        BashSession shell = new BashSession(directory);
        shell.run("forensics record -o run -- ./program && forensics record --mode observe -o seen -- ./program")
                .succeeded();
        assertThat(shell.run("forensics probe run --at ship").succeeded().out().lines())
                .allMatch(line ->
                        line.matches(" +[\\d.]+  \\d+/\\d+  #\\d+ +ship \\(orders.c:\\d+\\)  order=0x\\w+  weight=.*"))
                .extracting(line -> line.replaceFirst(".*weight=", ""))
                .containsExactly("1.5  insured=true", "0.0  insured=false", "-1.0  insured=false");
        assertThat(shell.run("forensics probe run --json --at ship --print 'order->buyer' | sed -n 1p")
                        .json()
                        .toString())
                .contains("\"function\":\"ship\"", "\"values\":{\"order->buyer\":\"\\\"ann \\\\x1b[2J\\\"\"}");
        shell.run("forensics probe seen --at ship").refusedWith("only observed");
        shell.run("forensics probe run --at sail").refusedWith("found no sail");
        shell.run("forensics probe run --at ship --print cargo").refusedWith("no variable cargo");
        shell.run("forensics probe run --at ship --print 'exit(1)'").refusedWith("cannot read the expression");
        shell.run("forensics probe run --at orders.c:0").refusedWith("is no place");
    }
}
