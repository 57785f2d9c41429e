package dev.forensics.tests.daemon;

import static dev.forensics.tests.daemon.PodRunner.FILES;
import static dev.forensics.tests.daemon.Workbench.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.tests.cli.BashSession;
import dev.forensics.tests.support.Native;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** The image, run as the chart's pods describe it. */
@EnabledIfSystemProperty(
        named = "forensics.image",
        matches = ".+",
        disabledReason = "it needs the image and an API server; bin/test-kubernetes runs it")
class ImageTest {
    private static Workbench bench;
    private static BashSession shell;
    private static RunningKubernetes cluster;
    private static PodRunner runner;
    private static JsonNode daemonPod;
    private static Process daemon;
    private static Path log;

    @BeforeAll
    static void startDaemon(@TempDir Path directory) throws Exception {
        bench = new Workbench(directory);
        shell = new BashSession(directory);
        shell.run("gcc -g -static -o cart '" + FILES + "/cart.c' && cp /bin/bash containerd-shim-runc-v2")
                .succeeded();
        bench.start(List.of("/usr/bin/python3", FILES + "/mock_cri.py", directory + "/cri.sock"));
        cluster = new RunningKubernetes(bench);
        runner = new PodRunner(bench, cluster, System.getProperty("forensics.image"));
        cluster.createNamespace("forensics", "privileged");
        cluster.install("forensics", """
                config:
                  defaults: {%s}
                  incidents: {max-per-service: 1}
                daemon: {dataDir: '%s/data'}
                monitoring: {port: %d}
                """.formatted(RunningDaemon.EXACT, directory, Native.freePort()));
        daemonPod = admit("forensics", "daemonset forensics", "/spec/template/spec");
        log = directory.resolve("daemon.log");
        daemon = runner.startOnNode(daemonPod, log);
        until("the daemon", () -> !daemon.isAlive() || Files.readString(log).contains("ready:"));
        assertThat(daemon.isAlive()).as(Files.readString(log)).isTrue();
    }

    @AfterAll
    static void stop() throws Exception {
        bench.close();
        runner.removeAll();
    }

    private static JsonNode admit(String namespace, String workload, String template) throws Exception {
        JsonNode spec = cluster.get("-n " + namespace + " " + workload).at(template);
        return cluster.createPod(namespace, "pod", spec).succeeded().json();
    }

    private static String output(Workbench.Result result) {
        assertThat(result.status()).as(result.output()).isZero();
        return result.output();
    }

    private static void awaitLog(String text) {
        await().atMost(Workbench.DEADLINE)
                .untilAsserted(() -> assertThat(log).content().contains(text));
    }

    /** Returns the pod's uid. */
    private static String createShopPod(String namespace) throws Exception {
        cluster.createNamespace(namespace, "baseline");
        JsonNode spec = new ObjectMapper().readTree("{\"containers\": [{\"name\": \"app\", \"image\": \"cart\"}]}");
        return cluster.createPod(namespace, "cart-0", spec)
                .succeeded()
                .json()
                .at("/metadata/uid")
                .asText();
    }

    /** Under a mock of containerd's shim, which is bash by that name. */
    private static void runAndCrash(String namespace, String uid) throws Exception {
        Path bundle = Files.createTempDirectory(Files.createDirectories(bench.directory.resolve("bundles")), "");
        Files.writeString(bundle.resolve("config.json"), """
                {"annotations": {"io.kubernetes.cri.sandbox-id": "%s/cart-0/%s"}}
                """.formatted(namespace, uid));
        bench.start(List.of(
                "./containerd-shim-runc-v2",
                "-c",
                "cd \"$0\"; (echo $BASHPID >init.pid; exec ../../cart) & wait",
                bundle.toString(),
                "-namespace",
                "k8s.io",
                "-address",
                bench.directory + "/cri.sock"));
        Path pidFile = bundle.resolve("init.pid");
        until("its start", () -> pidFile.toFile().length() > 0);
        long pid = Long.parseLong(Files.readString(pidFile).strip());
        String isRecorded = ".services | any(.pids == [%d] and .checkpoints > 0)".formatted(pid);
        until(
                "its recording",
                () -> shell.run("curl -sS --noproxy '*' --unix-socket volume*/control.sock localhost/status | jq -e '"
                                        + isRecorded + "'")
                                .status()
                        == 0);
        crash(pid);
    }

    private static void crash(long pid) {
        until("the crash", () -> shell.run("kill -WINCH " + pid).status() != 0);
    }

    @Test
    void theProbesPassOnlyWhereTheDaemonAnswers() throws Exception {
        for (String probe : List.of("startupProbe", "readinessProbe", "livenessProbe")) {
            List<String> command = new ArrayList<>();
            daemonPod.at("/spec/containers/0/" + probe + "/exec/command").forEach(word -> command.add(word.asText()));
            assertThat(runner.exec(daemon, command.toArray(String[]::new))).isEqualTo(new Workbench.Result(0, ""));

            command.replaceAll(word -> word.replace("/health", "/missing"));
            assertThat(runner.exec(daemon, command.toArray(String[]::new)).status())
                    .isOne();
        }
    }

    @Test
    void theDaemonsPodRecordsAnotherUserAndTheReportsPodExplainsIt() throws Exception {
        Process cart = bench.start(List.of("setpriv", "--reuid=4242", "--regid=4242", "--clear-groups", "./cart"));
        until("its exec", () -> cart.info().command().orElse("").endsWith("/cart"));
        output(runner.exec(daemon, "forensics", "attach", "--service", "plain", String.valueOf(cart.pid())));
        crash(cart.pid());
        awaitLog("plain: sealed");
        shell.run("install -m 644 data/incidents/plain-* plain.incident").succeeded();
        assertThat(shell.run("forensics info --json plain.incident")
                        .json()
                        .at("/host/name")
                        .asText())
                .isEqualTo(
                        Files.readString(Path.of("/proc/sys/kernel/hostname")).strip());

        cluster.createNamespace("reports", "restricted");
        cluster.install("reports", """
                config: {incidents: {upload: {url: 's3://unused', endpoint: 'http://127.0.0.1:9'}}}
                daemon: {enabled: false}
                reports: {enabled: true}
                """);
        JsonNode pod = admit("reports", "cronjob forensics-reports", "/spec/jobTemplate/spec/template/spec");
        Path incident = bench.directory.resolve("plain.incident");
        output(runner.runUnprivileged(pod, incident, "replay", "/tmp/input"));
        assertThat(output(runner.runUnprivileged(pod, incident, "report", "/tmp/input")))
                .contains("SIGSEGV", "check_out", "cart.c:13");
    }

    @Test
    void aCrashIsAnEventOnItsPodWithinTheRateLimit() throws Exception {
        String uid = createShopPod("shop");
        runAndCrash("shop", uid);
        awaitLog("shop/cart-0/app: sent an Event");
        runAndCrash("shop", uid);
        awaitLog("because of the rate limit");

        assertThat(cluster.get("-n shop events").get("items")).hasSize(1);
        assertThat(cluster.kubectl("describe pod -n shop cart-0").succeeded().out())
                .containsPattern(
                        "Warning +IncidentRecorded .* Container app \\(SIGSEGV\\) left the incident shop~app@cart-0-\\S+ on node-a");
    }

    @Test
    void aRefusedEventIsOneLineAndCostsNoIncident() throws Exception {
        String uid = createShopPod("refused");
        Path binding = cluster.file(cluster.kubectl("get -o json clusterrolebinding forensics:forensics")
                .succeeded()
                .out());
        cluster.kubectl("delete -f " + binding).succeeded();
        try {
            runAndCrash("refused", uid);
            awaitLog("refused/cart-0/app: no Event");
        } finally {
            cluster.kubectl("create -f " + binding).succeeded();
        }

        assertThat(Files.readAllLines(log))
                .filteredOn(line -> line.contains("no Event"))
                .singleElement()
                .asString()
                .contains("refuses it with 403", "system:serviceaccount:forensics:forensics", "cannot create");
        assertThat(output(runner.exec(daemon, "forensics", "list"))).contains("refused/cart-0/app");
    }
}
