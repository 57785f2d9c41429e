package dev.forensics.bench;

import dev.forensics.bench.GrowthBenchmark.Shape;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Runs the benchmarks that are named, or all, and prints a Markdown table for each kind. */
public final class BenchMain {
    private static final String WRITE_SOURCES = """
            for i in $(seq 200); do
                printf '#include <stdio.h>\\nint f%d(int x) { return printf("%%d", x * %d); }\\n' $i $i > f$i.c
            done
            printf 'all: $(patsubst %%.c,%%.o,$(wildcard f*.c))\\n' > Makefile
            """;
    private static final PostgresWorkload POSTGRES = new PostgresWorkload();
    private static final RuntimeWorkload NODE = new RuntimeWorkload("node", "server.js");
    private static final RuntimeWorkload JVM = new RuntimeWorkload("java", "Server.java");
    private static final RuntimeWorkload GO = new RuntimeWorkload("go", "server.go");
    private static final List<Benchmark> ALL = List.of(
            new DaemonCommandBenchmark("daemon-two-busy-threads", "true", "./busy_threads registers 12"),
            new DaemonCommandBenchmark(
                    "daemon-xz", "tar cf - /usr/include /usr/lib/gcc | head -c 96M > data", "xz -T2 < data > data.xz"),
            DaemonServerBenchmark.atPeak("daemon-postgres", POSTGRES),
            DaemonServerBenchmark.atPeak("daemon-jvm", JVM),
            DaemonServerBenchmark.atPeak("daemon-go", GO),
            DaemonServerBenchmark.atAFifth("daemon-postgres-fifth", POSTGRES),
            DaemonServerBenchmark.atAFifth("daemon-jvm-fifth", JVM),
            DaemonServerBenchmark.atAFifth("daemon-go-fifth", GO),
            DaemonServerBenchmark.atPeak("daemon-redis", new RedisWorkload("set", 1, 300_000)),
            DaemonServerBenchmark.atPeak("daemon-nginx-1", new NginxWorkload(1)),
            DaemonServerBenchmark.atPeak("daemon-node", NODE),
            new ObservedCostBenchmark("observed-100k", 2, 100_000),
            new ObservedCostBenchmark("observed-1M", 2, 1_000_000),
            new ObservedCostBenchmark("observed-1M-64-threads", 64, 1_000_000),
            new ServerBenchmark("redis-set", new RedisWorkload("set", 1, 300_000)),
            new ServerBenchmark("redis-get", new RedisWorkload("get", 1, 300_000)),
            new ServerBenchmark("redis-pipelined", new RedisWorkload("set", 16, 2_500_000)),
            new ServerBenchmark("nginx-1", new NginxWorkload(1)),
            new ServerBenchmark("nginx-2", new NginxWorkload(2)),
            new ServerBenchmark("memcached", new MemcachedWorkload()),
            new ServerBenchmark("postgres", POSTGRES),
            new ServerBenchmark("node", NODE),
            new ServerBenchmark("jvm", JVM),
            new SharedCounterBenchmark("pool-counter"),
            new PoolBenchmark("pool-nginx-gzip", new WebPoolWorkload("nginx", "large")),
            new PoolBenchmark("pool-php-compute", new WebPoolWorkload("php-fpm", "large")),
            new PoolBenchmark("pool-nginx", new WebPoolWorkload("nginx", "small")),
            new PoolBenchmark("pool-nginx-tls", new WebPoolWorkload("nginx-tls", "small")),
            new PoolBenchmark("pool-apache", new WebPoolWorkload("apache", "small")),
            new PoolBenchmark("pool-php", new WebPoolWorkload("php-fpm", "small")),
            new PoolBenchmark("pool-uwsgi", new WebPoolWorkload("uwsgi", "small")),
            new PoolBenchmark("pool-postgres-analytic", new AnalyticWorkload(POSTGRES)),
            new PoolBenchmark("pool-pgbench", POSTGRES),
            new CommandBenchmark("gzip", "tar cf - /usr/include | head -c 50M > data", "true", "gzip < data > data.gz"),
            new CommandBenchmark("cp", "cp -a /usr/include source", "rm -rf copy; sync", "cp -a source copy"),
            new CommandBenchmark("make", WRITE_SOURCES, "rm -f f*.o", "make -s -j2 CFLAGS=-O2"),
            new CommandBenchmark("two-busy-threads", "true", "true", "./busy_threads"),
            new CommandBenchmark("huge-pages", "true", "true", "./huge_table 512 150 1000 >/dev/null"),
            new CallBenchmark("clock-read", "clock"),
            new CallBenchmark("system-call", "getppid"),
            new PauseBenchmark("pause-1GiB", 1024, 25),
            new PauseBenchmark("pause-10GiB", 10_240, 40),
            new ReplayBenchmark("replay-redis", ReplayBenchmark::saturatedRedis),
            new ReplayBenchmark("replay-preempted-registers", ReplayBenchmark.preempted("registers")),
            new ReplayBenchmark("replay-preempted-memory", ReplayBenchmark.preempted("memory")),
            new StartBenchmark("help", "true", "$F --help"),
            new StartBenchmark(
                    "info-1GiB",
                    "$F record -o big.incident -- head -c 1G /dev/urandom >/dev/null",
                    "$F info big.incident"),
            new StartBenchmark("record-true", "true", "$F record -o true.incident -- true"),
            new GrowthBenchmark("window-3-to-30s", times -> new Shape(3 * times, 20, 4, 40)),
            new GrowthBenchmark("memory-100-to-1000MiB", times -> new Shape(6, 100 * times, 4, 40)),
            new GrowthBenchmark("threads-20-to-200", times -> new Shape(6, 20, 20 * times, 200)),
            new GrowthBenchmark("connections-40-to-400", times -> new Shape(6, 20, 4, 40 * times)),
            new GdbBenchmark("gdb"),
            new ReportBenchmark("report"),
            new BoundedBenchmark("bounded"));

    private BenchMain() {}

    private static boolean selects(String name, String benchmark) {
        return name.endsWith("-") ? benchmark.startsWith(name) : benchmark.equals(name);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Locale.setDefault(Locale.ROOT);
        List<String> names = new ArrayList<>(List.of(arguments));
        boolean replaysSnapshots = !names.remove("--no-replay");
        int pairs = 7;
        if (names.size() >= 2 && names.get(0).equals("--pairs") && names.get(1).matches("[1-9]\\d{0,3}")) {
            pairs = Integer.parseInt(names.get(1));
            names.subList(0, 2).clear();
        }
        List<String> known = ALL.stream().map(Benchmark::name).toList();
        if (!names.stream().allMatch(name -> known.stream().anyMatch(one -> selects(name, one)))) {
            System.err.println("Usage: bench/run [--pairs N] [--no-replay] [NAME...], where the names are: "
                    + String.join(" ", known));
            System.exit(names.equals(List.of("--list")) ? 0 : 2);
        }
        System.out.printf(
                "%d cores, Linux %s, %d pairs%s%n",
                Runtime.getRuntime().availableProcessors(),
                System.getProperty("os.version"),
                pairs,
                replaysSnapshots ? "" : ", snapshots not replayed");
        String table = "";
        Chart chart = new Chart();
        boolean hasFailed = false;
        for (Benchmark benchmark : ALL.stream()
                .filter(one -> names.isEmpty() || names.stream().anyMatch(name -> selects(name, one.name())))
                .toList()) {
            if (!benchmark.columns().equals(table)) {
                table = benchmark.columns();
                System.out.printf("%n| | %s |%n|%s%n", table, "---|".repeat(table.split("\\|", -1).length + 1));
            }
            try (Workspace workspace = new Workspace(replaysSnapshots)) {
                String row = benchmark.measure(workspace, pairs);
                System.out.printf("| %s | %s |%n", benchmark.name(), row);
                chart.add(benchmark, row);
            } catch (IOException e) {
                System.err.println(benchmark.name() + ": " + e.getMessage());
                hasFailed = true;
            }
        }
        chart.write(Workspace.HOME.resolve("bench/target/performance.svg"));
        System.exit(hasFailed ? 1 : 0);
    }
}
