package dev.forensics.tests.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.tests.cli.BashSession;
import dev.forensics.tests.cli.BashSession.Result;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * Does a kubelet's and a runtime's part for the chart's pods, as the API server has admitted them. Podman unpacks the
 * image and bubblewrap confines it, since that takes no cgroup.
 */
final class PodRunner {
    static final String NODE = "node-a";
    static final Path FILES = Workbench.HOME.resolve("tests/kubernetes");

    private static final int CAP_SYS_RESOURCE = 24;

    private final Workbench bench;
    private final RunningKubernetes cluster;
    private final BashSession shell;

    PodRunner(Workbench bench, RunningKubernetes cluster, String archive) throws Exception {
        this.bench = bench;
        this.cluster = cluster;
        this.shell = new BashSession(bench.directory);
        podman("load -q -i '" + archive + "'").succeeded();
    }

    private Result podman(String arguments) throws Exception {
        return shell.run("podman --root \"$PWD/images\" --runroot \"$PWD/run\" --tmpdir \"$PWD/libpod\""
                + " --storage-driver overlay --storage-opt overlay.skip_mount_home=true"
                + " --cgroup-manager cgroupfs --events-backend none " + arguments);
    }

    /** Runs other arguments as the pod's user, under Podman's default seccomp profile, with {@code input} as /tmp/input. */
    Workbench.Result runUnprivileged(JsonNode pod, Path input, String... arguments) throws Exception {
        JsonNode container = pod.at("/spec/containers/0");
        shell.run("/usr/bin/python3 '" + FILES + "/default_filter.py' >filter").succeeded();
        List<String> command = new ArrayList<>(List.of("sh", "-c", "exec \"$@\" 3<filter", "sh"));
        command.addAll(sandbox(pod));
        Collections.addAll(command, "--unshare-pid", "--as-pid-1", "--unshare-net", "--seccomp", "3");
        Collections.addAll(command, "--ro-bind", input.toString(), "/tmp/input");
        // setpriv needs these three to change the user, and then drops them.
        Collections.addAll(command, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add", "CAP_SETPCAP");
        Collections.addAll(command, "setpriv", "--clear-groups", "--inh-caps=-all", "--bounding-set=-all");
        command.add("--reuid=" + container.at("/securityContext/runAsUser"));
        command.add("--regid=" + container.at("/securityContext/runAsGroup"));
        command.add(container.at("/command/0").asText());
        return bench.run(Workbench.join(command, arguments));
    }

    /** It shares this network, unlike a real pod, so that loopback reaches the API server. */
    Process startOnNode(JsonNode pod, Path log) throws Exception {
        JsonNode container = pod.at("/spec/containers/0");
        assertThat(pod.at("/spec/hostPID").asBoolean()).isTrue();
        List<String> command = sandbox(pod);
        container.get("command").forEach(word -> command.add(word.asText()));
        container.get("args").forEach(word -> command.add(word.asText()));
        return bench.start(command, log);
    }

    /** Among the files of a pod from {@link #startOnNode}, as {@code kubectl exec} and a probe run. */
    Workbench.Result exec(Process pod, String... command) throws Exception {
        String target = "--target=" + pod.children().findFirst().orElseThrow().pid();
        return bench.run(Workbench.join(List.of("nsenter", target, "--mount", "env", "-i", "PATH=/usr/bin"), command));
    }

    private List<String> sandbox(JsonNode pod) throws Exception {
        JsonNode container = pod.at("/spec/containers/0");
        String id = podman("create --pull never --network none " + container.get("image"))
                .succeeded()
                .out()
                .strip();
        List<String> words = new ArrayList<>(List.of(
                "bwrap", "--bind", podman("mount " + id).succeeded().out().strip(), "/"));
        Collections.addAll(words, "--proc", "/proc", "--dev", "/dev", "--ro-bind", "/sys", "/sys", "--chdir", "/tmp");
        Collections.addAll(words, "--unshare-ipc", "--unshare-cgroup", "--unshare-uts", "--hostname", "the-pod");
        Collections.addAll(words, "--clearenv", "--cap-drop", "ALL");
        for (String variable : environment(container)) {
            words.add("--setenv");
            Collections.addAll(words, variable.split("=", 2));
        }
        capabilities(container.get("securityContext")).forEach(name -> Collections.addAll(words, "--cap-add", name));
        words.addAll(mounts(pod));
        if (container.at("/securityContext/readOnlyRootFilesystem").asBoolean()) {
            Collections.addAll(words, "--remount-ro", "/");
        }
        return words;
    }

    private List<String> environment(JsonNode container) throws Exception {
        List<String> variables = new ArrayList<>(List.of(
                "KUBERNETES_SERVICE_HOST=127.0.0.1",
                "KUBERNETES_SERVICE_PORT=" + cluster.port,
                "AWS_EC2_METADATA_DISABLED=true"));
        podman("image inspect " + container.get("image"))
                .succeeded()
                .json()
                .at("/0/Config/Env")
                .forEach(variable -> variables.add(variable.asText()));
        for (JsonNode variable : container.get("env")) {
            boolean isNode =
                    variable.at("/valueFrom/fieldRef/fieldPath").asText().equals("spec.nodeName");
            variables.add(variable.get("name").asText() + "="
                    + (isNode ? NODE : variable.get("value").asText()));
        }
        return variables;
    }

    /** Root lacks CAP_SYS_RESOURCE on some virtual machines, and cannot pass it on. */
    private List<String> capabilities(JsonNode security) throws Exception {
        long own = Long.parseLong(
                Files.readString(Path.of("/proc/self/status")).replaceAll("(?s).*CapBnd:\t(\\w+).*", "$1"), 16);
        List<String> names = new ArrayList<>();
        security.at("/capabilities/add").forEach(name -> names.add("CAP_" + name.asText()));
        if ((own >> CAP_SYS_RESOURCE & 1) == 0) {
            names.remove("CAP_SYS_RESOURCE");
        }
        return names;
    }

    private List<String> mounts(JsonNode pod) throws Exception {
        List<String> words = new ArrayList<>();
        for (JsonNode volume : pod.at("/spec/volumes")) {
            for (JsonNode use : pod.at("/spec/containers/0/volumeMounts")) {
                if (use.get("name").equals(volume.get("name"))) {
                    words.add(use.path("readOnly").asBoolean() ? "--ro-bind" : "--bind");
                    words.add(prepare(pod, volume).toString());
                    // bubblewrap follows no absolute link.
                    words.add(use.get("mountPath").asText().replaceFirst("^/var/run/", "/run/"));
                }
            }
        }
        return words;
    }

    private Path prepare(JsonNode pod, JsonNode volume) throws Exception {
        if (volume.has("hostPath")) {
            return Files.createDirectories(Path.of(volume.at("/hostPath/path").asText()));
        }
        String namespace = pod.at("/metadata/namespace").asText();
        Path folder = Files.createTempDirectory(bench.directory, "volume");
        if (volume.has("configMap")) {
            JsonNode map = cluster.get("-n " + namespace + " configmap " + volume.at("/configMap/name"));
            for (Map.Entry<String, JsonNode> file : map.get("data").properties()) {
                Files.writeString(folder.resolve(file.getKey()), file.getValue().asText());
            }
        } else if (volume.has("projected")) {
            Files.copy(cluster.authority, folder.resolve("ca.crt"));
            Files.writeString(
                    folder.resolve("token"),
                    cluster.token(namespace, pod.at("/spec/serviceAccountName").asText()));
        } else {
            shell.run("chmod 777 '" + folder + "'").succeeded();
        }
        return folder;
    }

    /** Unmounts the containers, once they have ended. */
    void removeAll() throws Exception {
        podman("rm --all --force").succeeded();
        podman("rmi --all").succeeded();
    }
}
