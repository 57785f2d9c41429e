package dev.forensics.tests.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.tests.cli.BashSession;
import dev.forensics.tests.cli.BashSession.Result;
import dev.forensics.tests.language.LanguageSetup;
import dev.forensics.tests.support.Native;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** A real kube-apiserver and etcd on loopback, with RBAC and Pod Security. */
final class RunningKubernetes {
    static final Path CHART = Workbench.HOME.resolve("charts/forensics");

    final int port = Native.freePort();
    final Path authority;
    final String adminToken = UUID.randomUUID().toString();
    private final Workbench bench;
    private final Path home;
    private final Path programs = LanguageSetup.install(
                    "kubernetes-server=1.34 kubernetes-client=1.34 kubernetes-helm=4")
            .resolve("bin");
    private final BashSession shell;

    RunningKubernetes(Workbench bench) throws Exception {
        this.bench = bench;
        home = bench.directory;
        authority = home.resolve("certificates/apiserver.crt");
        shell = new BashSession(home);
        Files.writeString(home.resolve("tokens"), adminToken + ",admin,admin,system:masters\n");
        writeKubeconfig("admin", adminToken);
        shell.run("openssl genrsa -out accounts.key 2048").succeeded();

        String clients = "http://127.0.0.1:" + Native.freePort();
        String peers = "http://127.0.0.1:" + Native.freePort();
        bench.start(List.of(
                "etcd",
                "--data-dir=etcd",
                "--listen-client-urls=" + clients,
                "--advertise-client-urls=" + clients,
                "--listen-peer-urls=" + peers,
                "--initial-advertise-peer-urls=" + peers,
                "--initial-cluster=default=" + peers));
        Path log = home.resolve("apiserver.log");
        Process server = bench.start(
                List.of(
                        programs.resolve("kube-apiserver").toString(),
                        "--etcd-servers=" + clients,
                        "--bind-address=127.0.0.1",
                        "--advertise-address=127.0.0.1",
                        "--secure-port=" + port,
                        "--endpoint-reconciler-type=none",
                        "--cert-dir=certificates",
                        "--authorization-mode=RBAC",
                        // No controller watches the nodes, so none would take the taint away.
                        "--disable-admission-plugins=TaintNodesByCondition",
                        "--token-auth-file=tokens",
                        "--service-account-issuer=https://127.0.0.1:" + port,
                        "--service-account-key-file=accounts.key",
                        "--service-account-signing-key-file=accounts.key",
                        "--service-cluster-ip-range=10.96.0.0/24"),
                log);
        await().atMost(Duration.ofMinutes(3))
                .pollInterval(Duration.ofSeconds(2))
                .until(() -> !server.isAlive() || kubectl("get --raw /readyz").status() == 0);
        assertThat(server.isAlive()).as(Files.readString(log)).isTrue();
    }

    /** The scheduler, and the controllers of the chart's workloads. */
    void startControllers() throws Exception {
        List<String> common = List.of("--kubeconfig=admin.kubeconfig", "--leader-elect=false", "--secure-port=0");
        bench.start(Stream.concat(Stream.of(programs.resolve("kube-scheduler").toString()), common.stream())
                .toList());
        bench.start(Stream.concat(
                        Stream.of(
                                programs.resolve("kube-controller-manager").toString(),
                                "--controllers=daemonset,job,cronjob,root-ca-cert-publisher",
                                "--flex-volume-plugin-dir=" + home.resolve("plugins"),
                                "--root-ca-file=" + authority),
                        common.stream())
                .toList());
    }

    private void writeKubeconfig(String user, String token) throws Exception {
        Files.writeString(home.resolve(user + ".kubeconfig"), kubeconfig("127.0.0.1:" + port, authority, token));
    }

    static String kubeconfig(String server, Path authority, String token) {
        return """
                apiVersion: v1
                kind: Config
                current-context: test
                contexts: [{name: test, context: {cluster: test, user: test}}]
                clusters: [{name: test, cluster: {server: 'https://%s', certificate-authority: '%s'}}]
                users: [{name: test, user: {token: '%s'}}]
                """.formatted(server, authority, token);
    }

    private Result run(String program, String user, String arguments) throws Exception {
        return shell.run("env -i HOME='%s' '%s' --kubeconfig %s.kubeconfig %s"
                .formatted(home, programs.resolve(program), user, arguments));
    }

    Result kubectl(String arguments) throws Exception {
        return run("kubectl", "admin", arguments);
    }

    Result kubectlWith(String token, String arguments) throws Exception {
        writeKubeconfig("account", token);
        return run("kubectl", "account", arguments);
    }

    Result helm(String arguments, String values) throws Exception {
        return run("helm", "admin", arguments + " --values " + file(values));
    }

    void install(String namespace, String values) throws Exception {
        helm("upgrade --install forensics '" + CHART + "' --namespace " + namespace, values)
                .succeeded();
    }

    Path file(String content) throws Exception {
        return Files.writeString(Files.createTempFile(home, "object", ".yaml"), content);
    }

    JsonNode get(String arguments) throws Exception {
        return new ObjectMapper()
                .readTree(kubectl("get -o json " + arguments).succeeded().out());
    }

    String token(String namespace, String account) throws Exception {
        return kubectl("create token -n " + namespace + " " + account)
                .succeeded()
                .out()
                .strip();
    }

    /** {@code level} is the Pod Security level that it enforces. */
    void createNamespace(String name, String level) throws Exception {
        kubectl("create -f " + file("""
                        apiVersion: v1
                        kind: Namespace
                        metadata: {name: %1$s, labels: {pod-security.kubernetes.io/enforce: %2$s}}
                        ---
                        apiVersion: v1
                        kind: ServiceAccount
                        metadata: {name: default, namespace: %1$s}
                        """.formatted(name, level))).succeeded();
    }

    /** Does what a controller would with a workload's template, and prints the pod as it was admitted. */
    Result createPod(String namespace, String name, JsonNode spec) throws Exception {
        return kubectl("create -o json -n " + namespace + " -f " + file("""
                {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "%s"}, "spec": %s}
                """.formatted(name, spec)));
    }
}
