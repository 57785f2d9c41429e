package dev.forensics.bench;

import static dev.forensics.bench.ReplayBenchmark.saturated;

import dev.forensics.bench.GrowthBenchmark.Shape;
import java.io.IOException;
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
    private static final RedisWorkload REDIS = new RedisWorkload("set", 1);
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
            DaemonServerBenchmark.atPeak("daemon-redis", REDIS),
            DaemonServerBenchmark.atPeak("daemon-nginx-1", new NginxWorkload(1)),
            DaemonServerBenchmark.atPeak("daemon-node", NODE),
            new ObservedCostBenchmark("observed-100k", 2, 100_000),
            new ObservedCostBenchmark("observed-1M", 2, 1_000_000),
            new ObservedCostBenchmark("observed-1M-64-threads", 64, 1_000_000),
            new ServerBenchmark("native-against-native", REDIS, false),
            new ServerBenchmark("redis-set", REDIS),
            new ServerBenchmark("redis-get", new RedisWorkload("get", 1)),
            new ServerBenchmark("redis-pipelined", new RedisWorkload("set", 16)),
            new ServerBenchmark("nginx-1", new NginxWorkload(1)),
            new ServerBenchmark("nginx-2", new NginxWorkload(2)),
            new ServerBenchmark("echo-uring", new EchoWorkload()),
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
            new CallBenchmark("clock-read-with-generated-code", "clock-generated"),
            new CallBenchmark("system-call", "getppid"),
            new PauseBenchmark("pause-1GiB", 1024, 25),
            new PauseBenchmark("pause-8GiB", 8192, 40),
            new PauseBenchmark("pause-10GiB", 10_240, 40),
            new IdleBenchmark("twenty-idle"),
            new ReplayBenchmark("replay-redis", saturated(REDIS)),
            new ReplayBenchmark("replay-nginx-1", saturated(new NginxWorkload(1))),
            new ReplayBenchmark("replay-nginx-2", saturated(new NginxWorkload(2))),
            new ReplayBenchmark("replay-memcached", saturated(new MemcachedWorkload())),
            new ReplayBenchmark("replay-postgres", saturated(POSTGRES)),
            new ReplayBenchmark("replay-node", saturated(NODE)),
            new ReplayBenchmark("replay-jvm", ReplayBenchmark.afterJvmStart(saturated(JVM))),
            new ReplayBenchmark("replay-go", saturated(GO)),
            new ReplayBenchmark("replay-python", saturated(new RuntimeWorkload("python3", "server.py"))),
            new ReplayBenchmark("replay-threads-in-registers", ReplayBenchmark.busyThreads("registers")),
            new ReplayBenchmark("replay-threads-in-memory", ReplayBenchmark.busyThreads("memory")),
            new ReplayBenchmark(
                    "replay-parallel-stream", ReplayBenchmark.afterJvmStart(ReplayBenchmark::parallelStream)),
            new ReverseContinueBenchmark("gdb-memcached", new MemcachedWorkload()),
            new ReverseContinueBenchmark("gdb-jvm", new MarkedJvmWorkload(JVM)),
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
            new GdbBenchmark("gdb-redis"),
            new ReportBenchmark("report"),
            new BoundedBenchmark("bounded"));

    /** What the name {@code targets} stands for. */
    private static final List<String> TARGETS = Workspace.words(
            "native-against-native redis- nginx-1 echo-uring make"
                    + " clock-read-with-generated-code system-call pause-1GiB pause-8GiB twenty-idle replay- gdb-memcached gdb-jvm");

    private BenchMain() {}

    private static boolean selects(String name, Benchmark benchmark) {
        if (name.equals("targets")) {
            return TARGETS.stream().anyMatch(target -> selects(target, benchmark));
        }
        return name.endsWith("-")
                ? benchmark.name().startsWith(name)
                : benchmark.name().equals(name);
    }

    private static List<Benchmark> choose(List<String> names) {
        for (String name : names) {
            if (ALL.stream().noneMatch(one -> selects(name, one))) {
                throw new IllegalArgumentException("there is no row or option " + name + "; --list names the rows");
            }
        }
        return ALL.stream()
                .filter(one -> names.isEmpty() || names.stream().anyMatch(name -> selects(name, one)))
                .toList();
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Locale.setDefault(Locale.ROOT);
        if (List.of(arguments).contains("--list")) {
            ALL.forEach(one -> System.out.println(one.name()));
            return;
        }
        Options options;
        List<Benchmark> chosen;
        try {
            options = Options.parse(arguments);
            chosen = choose(options.names());
        } catch (IllegalArgumentException e) {
            System.err.println("bench/run: " + e.getMessage());
            System.exit(2);
            return;
        }
        System.exit(run(chosen, options) ? 0 : 1);
    }

    /** False if a row has failed. */
    private static boolean run(List<Benchmark> chosen, Options options) throws IOException, InterruptedException {
        System.out.printf(
                "%d cores, Linux %s%s%n",
                Runtime.getRuntime().availableProcessors(),
                System.getProperty("os.version"),
                options.replays() ? "" : ", recordings not replayed");
        String table = "";
        boolean hasFailed = false;
        for (Benchmark benchmark : chosen) {
            if (!benchmark.columns().equals(table)) {
                table = benchmark.columns();
                System.out.printf("%n| | %s |%n|%s%n", table, "---|".repeat(table.split("\\|", -1).length + 1));
            }
            try {
                String row = measure(benchmark, options, options.secondsFor(benchmark, chosen));
                System.out.printf("| %s | %s |%n", benchmark.name(), row);
            } catch (IOException e) {
                System.err.println(benchmark.name() + ": " + e.getMessage());
                hasFailed = true;
            }
        }
        return !hasFailed;
    }

    private static String measure(Benchmark benchmark, Options options, double seconds)
            throws IOException, InterruptedException {
        try (Workspace workspace = new Workspace(options)) {
            try {
                return benchmark.measure(workspace, seconds);
            } finally {
                workspace.keepIncident(benchmark.name());
            }
        }
    }
}
