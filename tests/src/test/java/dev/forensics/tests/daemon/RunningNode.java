package dev.forensics.tests.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.tests.cli.BashSession.Result;
import dev.forensics.tests.language.LanguageSetup;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** A Kubernetes node in qemu. It reaches the API server and the store, and nothing else. */
final class RunningNode {
    static final String STORE = "http://10.96.0.9:9000";

    private static final ObjectMapper JSON = new ObjectMapper();
    /** An emulated node takes minutes to load an image. */
    private static final Duration DEADLINE = Duration.ofMinutes(30);

    private final Path home;
    private final Process machine;

    RunningNode(Workbench bench, RunningKubernetes cluster, String image, int storePort) throws Exception {
        home = bench.directory.resolve("node");
        Path payload = Files.createDirectories(home.resolve("payload"));
        Files.copy(LanguageSetup.install("kubernetes-node=1.34").resolve("bin/kubelet"), payload.resolve("kubelet"));
        Files.copy(cluster.authority, payload.resolve("authority.crt"));
        Files.writeString(
                payload.resolve("kubeconfig"),
                RunningKubernetes.kubeconfig("10.96.0.1", Path.of("authority.crt"), cluster.adminToken));
        String script = Workbench.HOME.resolve("tests/kubernetes/boot-node").toString();
        machine = bench.start(
                List.of(script, home.toString(), image, String.valueOf(cluster.port), String.valueOf(storePort)),
                home.resolve("log"));
        until("the node", () -> cluster.kubectl("get node guest").out().contains(" Ready "));
    }

    void until(String what, Callable<Boolean> condition) {
        await(what).atMost(DEADLINE).pollInterval(Duration.ofSeconds(3)).until(() -> {
            assertThat(machine.isAlive())
                    .as(Files.readString(home.resolve("log")))
                    .isTrue();
            return condition.call();
        });
    }

    /** Runs bash as the node's root. */
    Result run(String command) throws IOException {
        List<String> arguments = List.of("-o", "pipefail", "-c", command);
        JsonNode process = ask("guest-exec", Map.of("path", "/bin/bash", "arg", arguments, "capture-output", true));
        JsonNode end = await(command)
                .atMost(DEADLINE)
                .pollInterval(Duration.ofMillis(500))
                .until(
                        () -> ask("guest-exec-status", process),
                        status -> status.get("exited").asBoolean());
        return new Result(end.path("exitcode").asInt(-1), text(end, "out-data"), text(end, "err-data"));
    }

    String output(String command) throws IOException {
        return run(command).succeeded().out().strip();
    }

    /** An emulated clock falls behind, and the store refuses a signature that is a quarter of an hour old. */
    void setClock() throws IOException {
        output("date --set @" + System.currentTimeMillis() / 1000);
    }

    private static String text(JsonNode end, String field) throws IOException {
        return end.has(field) ? new String(JSON.treeToValue(end.get(field), byte[].class), StandardCharsets.UTF_8) : "";
    }

    private JsonNode ask(String command, Object arguments) throws IOException {
        try (SocketChannel agent = SocketChannel.open(UnixDomainSocketAddress.of(home.resolve("agent")));
                BufferedReader answers = new BufferedReader(Channels.newReader(agent, StandardCharsets.UTF_8))) {
            Channels.newOutputStream(agent)
                    .write(JSON.writeValueAsBytes(Map.of("execute", command, "arguments", arguments)));
            JsonNode answer = JSON.readTree(answers.readLine());
            assertThat(answer.has("return")).as("%s", answer).isTrue();
            return answer.get("return");
        }
    }
}
