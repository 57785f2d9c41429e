package dev.forensics.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Runs the benchmarks that are named, or all, and prints a Markdown table for each kind. */
public final class Main {
    private static final String WRITE_SOURCES = """
            for i in $(seq 200); do
                printf '#include <stdio.h>\\nint f%d(int x) { return printf("%%d", x * %d); }\\n' $i $i > f$i.c
            done
            printf 'all: $(patsubst %%.c,%%.o,$(wildcard f*.c))\\n' > Makefile
            """;
    private static final List<Benchmark> ALL = List.of(
            new ServerBenchmark("redis-set", new RedisWorkload("set", 1, 300_000)),
            new ServerBenchmark("redis-get", new RedisWorkload("get", 1, 300_000)),
            new ServerBenchmark("redis-pipelined", new RedisWorkload("set", 16, 2_500_000)),
            new ServerBenchmark("nginx-1", new NginxWorkload(1)),
            new ServerBenchmark("nginx-2", new NginxWorkload(2)),
            new CommandBenchmark("gzip", "tar cf - /usr/include | head -c 50M > data", "true", "gzip < data > data.gz"),
            new CommandBenchmark("cp", "cp -a /usr/include source", "rm -rf copy; sync", "cp -a source copy"),
            new CommandBenchmark("make", WRITE_SOURCES, "rm -f f*.o", "make -s -j2 CFLAGS=-O2"),
            new CommandBenchmark("two-busy-threads", "true", "true", "./busy_threads"),
            new CallBenchmark("clock-read", "clock"),
            new CallBenchmark("system-call", "getppid"),
            new PauseBenchmark("pause-1GiB", 1024, 25),
            new GdbBenchmark("gdb"),
            new BoundedBenchmark("bounded"));

    private Main() {}

    public static void main(String[] arguments) throws InterruptedException {
        Locale.setDefault(Locale.ROOT);
        List<String> names = new ArrayList<>(List.of(arguments));
        int pairs = 7;
        if (names.size() >= 2 && names.get(0).equals("--pairs") && names.get(1).matches("[1-9]\\d{0,3}")) {
            pairs = Integer.parseInt(names.get(1));
            names.subList(0, 2).clear();
        }
        List<String> known = ALL.stream().map(Benchmark::name).toList();
        if (!known.containsAll(names)) {
            System.err.println(
                    "Usage: bench/run [--pairs N] [NAME...], where the names are: " + String.join(" ", known));
            System.exit(names.equals(List.of("--list")) ? 0 : 2);
        }
        System.out.printf(
                "%d cores, Linux %s, %d pairs%n",
                Runtime.getRuntime().availableProcessors(), System.getProperty("os.version"), pairs);
        String table = "";
        boolean hasFailed = false;
        for (Benchmark benchmark : ALL.stream()
                .filter(one -> names.isEmpty() || names.contains(one.name()))
                .toList()) {
            if (!benchmark.columns().equals(table)) {
                table = benchmark.columns();
                System.out.printf("%n| | %s |%n|%s%n", table, "---|".repeat(table.split("\\|", -1).length + 1));
            }
            try (Workspace workspace = new Workspace()) {
                System.out.printf("| %s | %s |%n", benchmark.name(), benchmark.measure(workspace, pairs));
            } catch (IOException e) {
                System.err.println(benchmark.name() + ": " + e.getMessage());
                hasFailed = true;
            }
        }
        System.exit(hasFailed ? 1 : 0);
    }
}
