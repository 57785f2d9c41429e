package dev.forensics.tests.daemon;

import static dev.forensics.tests.daemon.RunningKubernetes.CHART;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.tests.cli.BashSession;
import dev.forensics.tests.cli.BashSession.Result;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The chart with every part switched on, as Helm installs it and an API server judges it. */
@EnabledIfSystemProperty(
        named = "forensics.image",
        matches = ".+",
        disabledReason = "it needs an API server; bin/test-kubernetes runs it")
class ChartTest {
    private static final String KEY = "age1" + "q".repeat(58);
    private static final String EVERYTHING = """
            image: {pullSecrets: [registry]}
            config:
              incidents:
                encrypt-to: [%1$s]
                upload: {url: 's3://bucket/prod', endpoint: 'http://127.0.0.1:9', region: north}
            daemon: {credentialsSecret: writer, tolerations: [{operator: Exists}], nodeSelector: {pool: shop}}
            monitoring: {enabled: true, labels: {release: prometheus}}
            reports: {enabled: true, credentialsSecret: reader, identitySecret: key, redact: true, encryptTo: [%1$s]}
            """.formatted(KEY);

    /** It stands in for one of the Prometheus Operator's definitions, and checks no field. */
    private static final String DEFINITION = """
            apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: {name: %2$s.monitoring.coreos.com}
            spec:
              group: monitoring.coreos.com
              scope: Namespaced
              names: {kind: %1$s, plural: %2$s}
              versions:
                - name: v1
                  served: true
                  storage: true
                  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
            ---
            """;

    private static Workbench bench;
    private static RunningKubernetes cluster;

    @BeforeAll
    static void install(@TempDir Path directory) throws Exception {
        bench = new Workbench(directory);
        cluster = new RunningKubernetes(bench);
        cluster.kubectl("create -f "
                        + cluster.file(DEFINITION.formatted("PodMonitor", "podmonitors")
                                + DEFINITION.formatted("PrometheusRule", "prometheusrules")))
                .succeeded();
        cluster.kubectl("wait --for condition=established crd --all").succeeded();
        cluster.createNamespace("all", "privileged");
        cluster.install("all", EVERYTHING);
    }

    @AfterAll
    static void stop() throws Exception {
        bench.close();
    }

    private static JsonNode daemonPod(String namespace) throws Exception {
        return cluster.get("-n " + namespace + " daemonset forensics").at("/spec/template");
    }

    private static List<String> texts(JsonNode array) {
        List<String> texts = new ArrayList<>();
        array.forEach(item -> texts.add(item.asText()));
        return texts;
    }

    /** Beyond what any service account may do. */
    private static List<String> rights(String namespace, String account) throws Exception {
        List<String> rights = new ArrayList<>(allRights(namespace, account));
        rights.removeAll(allRights(namespace, "default"));
        return rights;
    }

    private static List<String> allRights(String namespace, String account) throws Exception {
        return cluster.kubectlWith(cluster.token(namespace, account), "auth can-i --list -n " + namespace)
                .succeeded()
                .out()
                .lines()
                .map(line -> line.strip().replaceAll(" +", " "))
                .toList();
    }

    @Test
    void theDaemonMayOnlyCreateEventsAndTheReportsNothing() throws Exception {
        assertThat(rights("all", "forensics")).containsExactly("events.events.k8s.io [] [] [create]");
        assertThat(rights("all", "forensics-reports")).isEmpty();
        assertThat(cluster.kubectlWith(cluster.token("all", "forensics"), "get secrets -n all")
                        .err())
                .contains("Forbidden");
    }

    @Test
    void theDaemonHasTheUnitsCapabilitiesAndNoSeccompFilter() throws Exception {
        JsonNode pod = cluster.createPod("all", "daemon", daemonPod("all").get("spec"))
                .succeeded()
                .json();
        JsonNode security = pod.at("/spec/containers/0/securityContext");

        assertThat(texts(security.at("/capabilities/add")))
                .containsExactlyInAnyOrderElementsOf(Pattern.compile("(?m)(?:^CapabilityBoundingSet=|\\G )CAP_(\\w+)")
                        .matcher(Files.readString(Workbench.HOME.resolve("systemd/forensicsd.service")))
                        .results()
                        .map(capability -> capability.group(1))
                        .toList());
        assertThat(texts(security.at("/capabilities/drop"))).containsExactly("ALL");
        assertThat(security.at("/seccompProfile/type").asText()).isEqualTo("Unconfined");
        assertThat(pod.at("/spec/hostNetwork").asBoolean()).isFalse();
        assertThat(pod.at("/spec/containers/0/envFrom/0/secretRef/name").asText())
                .isEqualTo("writer");
        assertThat(pod.findValuesAsText("secretName")).isEmpty();
    }

    @Test
    void theReportsPodIsRestrictedAndTheDaemonsIsNot() throws Exception {
        cluster.createNamespace("strict", "restricted");
        cluster.install("strict", EVERYTHING.replace("daemon: {", "daemon: {enabled: false, "));
        JsonNode template =
                cluster.get("-n strict cronjob forensics-reports").at("/spec/jobTemplate/spec/template/spec");

        JsonNode pod =
                cluster.createPod("strict", "report", template).succeeded().json();
        assertThat(pod.at("/spec/volumes").findValuesAsText("name")).containsExactly("tmp", "identity");
        assertThat(texts(pod.at("/spec/containers/0/args")))
                .containsExactly(
                        "report",
                        "--pending",
                        "s3://bucket/prod",
                        "--identity=/run/secrets/forensics/identity",
                        "--redact",
                        "--encrypt-to=" + KEY);
        assertThat(cluster.get("-n strict daemonsets").get("items")).isEmpty();

        cluster.kubectl("create serviceaccount -n strict forensics").succeeded();
        assertThat(cluster.createPod("strict", "daemon", daemonPod("all").get("spec"))
                        .err())
                .contains("violates PodSecurity \"restricted");
    }

    @Test
    void theMonitorFindsTheDaemonAndTheRulesAreThoseOfConfig() throws Exception {
        JsonNode monitor = cluster.get("-n all podmonitor forensics").get("spec");
        JsonNode pod = daemonPod("all");
        assertThat(pod.at("/metadata/labels").properties())
                .containsAll(monitor.at("/selector/matchLabels").properties());
        assertThat(pod.at("/spec/containers/0/ports").findValuesAsText("name"))
                .containsExactly(monitor.at("/podMetricsEndpoints/0/port").asText());

        new ObjectMapper()
                .writeValue(
                        bench.directory.resolve("alerts.yml").toFile(),
                        cluster.get("-n all prometheusrule forensics").get("spec"));
        new BashSession(bench.directory)
                .run("cp '" + Workbench.HOME + "/config/alerts-test.yml' . && promtool test rules alerts-test.yml")
                .succeeded();
    }

    @Test
    void byDefaultNoPortIsOpenAndWithoutEventsThereAreNoRights() throws Exception {
        cluster.createNamespace("least", "privileged");
        cluster.install("least", "daemon: {events: false}");

        assertThat(rights("least", "forensics")).isEmpty();
        assertThat(daemonPod("least").findValues("ports")).isEmpty();
        assertThat(cluster.get("-n least configmap forensics").get("data").toString())
                .contains("listen: 127.0.0.1:9477");
        assertThat(cluster.get("-n least cronjobs,podmonitors,prometheusrules").get("items"))
                .isEmpty();
    }

    @Test
    void theChartPassesLintAndHasTheProductsVersion() throws Exception {
        cluster.helm("lint '" + CHART + "'", EVERYTHING).succeeded();

        String image = daemonPod("all").at("/spec/containers/0/image").asText();
        assertThat(System.getProperty("forensics.image")).endsWith("-" + image.replaceAll(".*:", "") + ".oci.tar");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            deamon: {}                                                                 | deamon
            daemon: {dataDir: /}                                                       | dataDir
            config: {listen: '0.0.0.0:80'}                                             | listen
            config: {incidents: {encrypt-to: [AGE-SECRET-KEY-1]}}                      | encrypt-to
            config: {incidents: {upload: {url: 's3://b', secret-key: x}}}              | secret-key
            config: {incidents: {upload: {url: 's3://b', endpoint: 'http://a:b@c'}}}   | endpoint
            reports: {enabled: true}                                                   | needs config.incidents.upload.url
            {reports: {enabled: true}, config: {incidents: {encrypt-to: [KEY]}}}       | reports.identitySecret is needed
            """)
    void badValuesAreRefusedByName(String values, String complaint) throws Exception {
        Result result = cluster.helm("template '" + CHART + "'", values.replace("[KEY]", "[" + KEY + "]"));

        assertThat(result.status()).isNotZero();
        assertThat(result.err()).contains(complaint);
    }
}
