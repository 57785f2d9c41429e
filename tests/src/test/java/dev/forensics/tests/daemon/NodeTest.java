package dev.forensics.tests.daemon;

import static dev.forensics.tests.daemon.RunningSeaweed.BUCKET;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.tests.cli.BashSession;
import dev.forensics.tests.cli.BashSession.Result;
import dev.forensics.tests.support.Native;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The chart on a real node, whose kernel enforces memory limits and AppArmor. The first test brings the store up. */
@EnabledIfSystemProperty(
        named = "forensics.node.image",
        matches = ".+",
        disabledReason = "it needs the image and a guest; bin/test-node runs it")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class NodeTest {
    private static final int MIB = 1 << 20;
    private static final String ROOT = "s3://" + BUCKET + "/prod";
    private static final String SHOP = "localhost/example/shop:1";
    private static final String SOCKET_VOLUME = "/var/lib/kubelet/pods/*/volumes/kubernetes.io~empty-dir/socket";
    private static final int STORE_PORT = Native.freePort();

    private static Workbench bench;
    private static BashSession shell;
    private static RunningKubernetes cluster;
    private static RunningSeaweed store;
    private static RunningNode node;
    private static StoreRelay relay;

    @BeforeAll
    static void installChart(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws Exception {
        bench = new Workbench(directory);
        shell = new BashSession(directory);
        cluster = new RunningKubernetes(bench);
        node = new RunningNode(bench, cluster, System.getProperty("forensics.node.image"), STORE_PORT);
        cluster.startControllers();
        store = new RunningSeaweed(bench);
        String publicKey = shell.run("age-keygen -o key && age-keygen -y key")
                .succeeded()
                .out()
                .strip();
        cluster.createNamespace("forensics", "privileged");
        cluster.createNamespace("prod", "restricted");
        createSecret("key --from-file=identity=key");
        for (String user : new String[] {"node", "analyst"}) {
            createSecret("%s --from-literal=AWS_ACCESS_KEY_ID=%1$s --from-literal=AWS_SECRET_ACCESS_KEY=%1$s-secret"
                            .formatted(user)
                    + " --from-literal=AWS_EC2_METADATA_DISABLED=true");
        }
        cluster.install("forensics", """
                config:
                  defaults: {%s}
                  services:
                    boxed: {container: {name: 'boxed-*'}}
                    strict: {pod: {labels: {name: strict}}, raise-memory-limit: false}
                  incidents:
                    encrypt-to: [%s]
                    upload: {url: '%s', endpoint: '%s'}
                daemon: {credentialsSecret: node}
                reports:
                  enabled: true
                  schedule: '0 0 29 2 *'
                  credentialsSecret: analyst
                  identitySecret: key
                  redact: true
                  resources: {requests: {cpu: 100m, memory: 1Gi}}
                """.formatted(RunningDaemon.EXACT, publicKey, ROOT, RunningNode.STORE));
        awaitDaemon(0);
    }

    @AfterAll
    static void stop() throws Exception {
        if (relay != null) {
            relay.close();
        }
        bench.close();
    }

    private static void createSecret(String arguments) throws Exception {
        cluster.kubectl("create secret generic -n forensics " + arguments).succeeded();
    }

    private static JsonNode daemonStatus() throws Exception {
        return cluster.get("-n forensics pods -l app.kubernetes.io/component=daemon")
                .at("/items/0/status/containerStatuses/0");
    }

    private static void signalDaemon(String signal) throws Exception {
        String id = daemonStatus().get("containerID").asText().replace("containerd://", "");
        node.output("ctr --namespace k8s.io task kill --signal SIG" + signal + " " + id);
    }

    private static void awaitDaemon(int restarts) {
        node.until("the daemon's probes", () -> {
            JsonNode status = daemonStatus();
            return status.path("ready").asBoolean()
                    && status.path("restartCount").asInt() == restarts;
        });
    }

    /** Waits until jq's filter finds something in the daemon's answer. */
    private static String awaitAnswer(String route, String filter) throws Exception {
        String command = "cd %s && curl -sS --unix-socket control.sock localhost%s | jq -er '%s'"
                .formatted(SOCKET_VOLUME, route, filter);
        node.until(filter, () -> node.run(command + " | grep .").status() == 0);
        return node.output(command);
    }

    /** Returns the pid of its first process. */
    private static String awaitRecording(String service) throws Exception {
        return awaitAnswer(
                "/status",
                ".services[] | select(.name == \"%s\" and .state == \"recording\" and .checkpoints > 0) | .pids | min"
                        .formatted(service));
    }

    private static String awaitUpload(String service) throws Exception {
        node.setClock();
        return awaitAnswer("/incidents", ".incidents[] | select(.service == \"%s\") | .url".formatted(service));
    }

    private static void startPod(String name, String restartPolicy, String arguments, boolean isRecorded)
            throws Exception {
        Path pod = cluster.file("""
                apiVersion: v1
                kind: Pod
                metadata: {name: %s, namespace: prod, labels: {name: %1$s}, annotations: {forensics.dev/record: '%s'}}
                spec:
                  restartPolicy: %s
                  containers:
                    - name: app
                      image: %s
                      args: [%s]
                      resources: {limits: {memory: 64Mi}}
                      securityContext:
                        runAsNonRoot: true
                        runAsUser: 65532
                        readOnlyRootFilesystem: true
                        allowPrivilegeEscalation: false
                        capabilities: {drop: [ALL]}
                        seccompProfile: {type: RuntimeDefault}
                """.formatted(name, isRecorded, restartPolicy, SHOP, arguments));
        cluster.kubectl("create -f " + pod).succeeded();
    }

    private static String awaitEndOf(String pod) throws Exception {
        String reason = "/status/containerStatuses/0/state/terminated/reason";
        node.until(
                pod + "'s end",
                () -> cluster.get("-n prod pod " + pod).at(reason).isTextual());
        return cluster.get("-n prod pod " + pod).at(reason).asText();
    }

    private static void signalConfined(String pid, String profile) throws Exception {
        assertThat(node.output("cat /proc/" + pid + "/{attr/current,status}"))
                .contains(profile + " (enforce)", "Seccomp:\t2");
        node.output("kill -USR1 " + pid);
    }

    private static Result analyst(String arguments) throws Exception {
        String environment = String.join(" ", RunningSeaweed.environment(store.port, "analyst", "analyst-secret"));
        return shell.run(environment + " FORENSICS_IDENTITY=key forensics " + arguments)
                .succeeded();
    }

    @Test
    @Order(1)
    void aPodsCrashIsExplainedElsewhereAlthoughTheStoreIsDownAndTheDaemonIsKilled() throws Exception {
        startPod("cart", "Always", "crash, '12'", true);
        String first = awaitRecording("prod~app@cart");
        signalConfined(first, "cri-containerd.apparmor.d");
        awaitAnswer("/status", ".upload | select(.pending == 1) | .problem");
        node.until(
                "the Event",
                () -> cluster.kubectl("describe -n prod pod cart").out().contains("(SIGSEGV) left the incident"));
        assertThat(awaitRecording("prod~app@cart")).as("the restart").isNotEqualTo(first);

        node.setClock();
        relay = new StoreRelay(STORE_PORT, store.port);
        relay.stallsAt.set(10 * MIB);
        node.until("the second part hangs", () -> relay.sent.get() > 11 * MIB);
        signalDaemon("KILL");
        assertThat(store.keys("prod")).isEmpty();
        long before = relay.sent.get();
        relay.stallsAt.set(Long.MAX_VALUE);
        awaitDaemon(1);
        String url = awaitUpload("prod~app@cart");
        assertThat(url).endsWith(".incident.age");
        assertThat(relay.sent.get() - before)
                .as("the first part is not sent again")
                .isLessThan(12L * MIB);

        assertThat(analyst("report " + url).out()).contains("SIGSEGV", "take_order", "missing");
        analyst("replay " + url);
        awaitRecording("prod~app@cart");
        assertThat(cluster.get("-n prod pod cart")
                        .at("/status/containerStatuses/0/restartCount")
                        .asInt())
                .as("the daemon's death has cost it no restart")
                .isOne();
    }

    @Test
    @Order(2)
    void theCronJobsPodWritesTheReport() throws Exception {
        node.setClock();
        cluster.kubectl("create job -n forensics now --from cronjob/forensics-reports")
                .succeeded();
        node.until(
                "the job",
                () -> cluster.get("-n forensics job now").at("/status").has("conditions"));
        assertThat(cluster.get("-n forensics job now").at("/status/succeeded").asInt())
                .as(node.output("cat /var/log/pods/forensics_now-*/*/*"))
                .isOne();
        assertThat(store.keys("prod"))
                .filteredOn(key -> key.endsWith(".redacted.json"))
                .singleElement()
                .satisfies(key -> assertThat(new String(store.get(key), StandardCharsets.UTF_8))
                        .contains("take_order"));
    }

    @Test
    void anOomKillLeavesAWholeIncident() throws Exception {
        startPod("leak", "Never", "leak", true);
        node.output("kill -USR1 " + awaitRecording("prod~app@leak"));
        assertThat(awaitEndOf("leak")).isEqualTo("OOMKilled");
        String url = awaitUpload("prod~app@leak");
        analyst("replay " + url);
        assertThat(analyst("report " + url).out()).contains("SIGKILL", "Where the memory went", "take");
    }

    @Test
    void aPeakThatFitsItsLimitFitsWhileItIsRecorded() throws Exception {
        startPod("native", "Never", "peak, '62'", false);
        startPod("strict", "Never", "peak, '62'", true);
        startPod("peak", "Never", "peak, '62'", true);
        awaitRecording("strict@prod.strict.app");
        node.until(
                "all three",
                () -> node.run("pgrep --count --exact --full '/shop peak 62'")
                        .out()
                        .equals("3\n"));
        String pid = awaitRecording("prod~app@peak");
        String readLimits = "cat /sys/fs/cgroup$(cut -d: -f3 /proc/" + pid + "/cgroup)/{.,..}/memory.max";
        String raised = 71 * MIB + "\n" + 71 * MIB;
        assertThat(node.output(readLimits))
                .as("the container's limit and the pod's")
                .isEqualTo(raised);
        node.output("systemctl daemon-reload");
        node.until("both are raised again", () -> node.output(readLimits).equals(raised));
        node.output("pkill -USR1 --exact --full '/shop peak 62'");
        assertThat(awaitEndOf("native")).isEqualTo("Completed");
        assertThat(awaitEndOf("peak")).isEqualTo("Completed");
        assertThat(awaitEndOf("strict")).as("with its limit left alone").isEqualTo("OOMKilled");
    }

    private static String startInDocker(String name, String arguments) throws Exception {
        node.output("docker run --detach --network none --read-only --user 65532 --memory 64m --name %s %s %s"
                .formatted(name, SHOP, arguments));
        return awaitRecording("boxed@" + name);
    }

    @Test
    void dockersContainerIsRecordedUnderItsDefaultProfiles() throws Exception {
        signalConfined(startInDocker("boxed-till", "crash 1"), "docker-default");
        String url = awaitUpload("boxed@boxed-till");
        analyst("replay " + url);
        JsonNode container = analyst("info --json " + url).json().get("container");
        assertThat(container.get("runtime").asText()).isEqualTo("docker");
        assertThat(container.get("image").asText()).isEqualTo(SHOP);
        assertThat(container.get("digest").asText())
                .isEqualTo(node.output("docker image inspect --format {{.Id}} " + SHOP));
    }

    /** The daemon stands still meanwhile, and so sees both ends together. */
    @Test
    void aChildsOomKillIsKeptAlthoughTheFirstProcessExitsCleanly() throws Exception {
        String pid = startInDocker("boxed-pipe", "wrap");
        awaitAnswer("/status", ".services[] | select(.name == \"boxed@boxed-pipe\") | .pids[1]");
        signalDaemon("STOP");
        String exitCode = node.output("pkill -USR1 --parent " + pid + " && docker wait boxed-pipe");
        signalDaemon("CONT");
        assertThat(exitCode).isEqualTo("0");
        assertThat(awaitAnswer("/incidents", ".incidents[] | select(.service == \"boxed@boxed-pipe\") | .signal"))
                .isEqualTo("SIGKILL");
    }
}
