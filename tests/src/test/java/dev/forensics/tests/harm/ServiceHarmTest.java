package dev.forensics.tests.harm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.record.api.RecordingMode;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.workloads.KnownServers;
import dev.forensics.tests.workloads.LoadedServer;
import dev.forensics.tests.workloads.Uwsgi;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Real services under an init are attached, detached and left by a killed daemon, while clients check every answer. */
class ServiceHarmTest {
    @TempDir
    Path directory;

    private final List<ServiceUnderInit> services = new CopyOnWriteArrayList<>();

    private interface Step {
        void run(ServiceUnderInit service) throws Exception;
    }

    static LongStream seeds() {
        return Selection.seeds();
    }

    private static Map<String, Function<Path, LoadedServer>> kinds() {
        Map<String, Function<Path, LoadedServer>> kinds = new TreeMap<>(Map.of("uwsgi", Uwsgi::new));
        for (KnownServers kind : KnownServers.ofThisRun().toList()) {
            kinds.put(kind.toString(), kind::in);
        }
        kinds.keySet().removeIf(name -> !Selection.includes(name));
        return kinds;
    }

    @AfterEach
    void killWhatIsLeft() {
        services.forEach(ServiceUnderInit::close);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void servicesLoseNoAnswerAndKeepTheirState(long seed) throws IOException {
        Map<String, Function<Path, LoadedServer>> kinds = kinds();
        assumeTrue(DefaultDaemon.mayAttach(), "attaching under Yama takes root");
        assumeTrue(!kinds.isEmpty(), "no service is selected");
        Recorded.workIn(directory);
        Workers.map(
                List.copyOf(kinds.keySet()),
                kinds.size(),
                name -> services.add(new ServiceUnderInit(name, kinds.get(name), directory, seed)));
        forAll("native", ServiceUnderInit::runNatively);
        try (DefaultDaemon usual = new DefaultDaemon(directory, RecordingMode.AUTO);
                DefaultDaemon observing = new DefaultDaemon(directory, RecordingMode.OBSERVE)) {
            Function<ServiceUnderInit, DefaultDaemon> daemonOf =
                    service -> Selection.modeOf(seed, service.name) == RecordingMode.OBSERVE ? observing : usual;
            attach(daemonOf);
            forAll("detach", service -> {
                service.underLoad(() -> daemonOf.apply(service).control.detach(service.name));
                service.assertNativeView(Scenario.DETACHED);
            });
            attach(daemonOf);
            SharedKill kill = new SharedKill(List.of(usual, observing), services.size(), 0);
            forAll("kill", service -> {
                try (SharedKill.Ticket ticket = kill.new Ticket()) {
                    service.underLoad(() -> {
                        ticket.awaitOthers();
                        ticket.awaitDeath();
                    });
                }
            });
            forAll("no daemon", service -> {
                service.underLoad(() -> {});
                service.assertNativeView(Scenario.KILLED);
            });
        }
        forAll("stop", ServiceUnderInit::stop);
    }

    private void attach(Function<ServiceUnderInit, DefaultDaemon> daemonOf) {
        forAll("attach", service -> {
            DefaultDaemon daemon = daemonOf.apply(service);
            service.underLoad(() -> daemon.control.attach(service.name, service.pid(), false));
            service.assertRecordedBy(daemon);
            service.assertNativeView(Scenario.ATTACHED);
        });
    }

    private void forAll(String what, Step step) {
        List<Optional<String>> failures =
                Workers.map(services, services.size(), service -> service.step(what, () -> step.run(service)));
        assertThat(failures.stream().flatMap(Optional::stream)).isEmpty();
    }
}
