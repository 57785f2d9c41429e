package dev.forensics.daemon.service;

import dev.forensics.daemon.config.Config;
import dev.forensics.daemon.config.ServiceConfig;
import dev.forensics.daemon.container.ContainerNames;
import dev.forensics.daemon.container.ContainerWatch;
import dev.forensics.daemon.container.OomKills;
import dev.forensics.daemon.container.RunningContainer;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.Peer;
import dev.forensics.daemon.host.Posix;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.daemon.host.Refusal;
import dev.forensics.daemon.incident.IncidentStore;
import dev.forensics.daemon.metrics.Metrics;
import dev.forensics.daemon.selector.ProcessSelector;
import dev.forensics.daemon.selector.ProcessTable;
import dev.forensics.daemon.watch.StartWatch;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.trace.status.StoredIncident;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All services, by name. While a trial runs, it stands in for the service of the same name. */
public final class ServiceRegistry {
    private static final int MOST_UNCONFIGURED = 256;
    private static final int MOST_PER_USER = 16;
    private static final int ROUNDS_BETWEEN_LOOKS = 5;
    private static final Duration FORGET_AFTER = Duration.ofHours(1);
    private static final Duration STATUS_DEADLINE = Duration.ofSeconds(2);
    /** A process that has just begun its exec is not ready at the first look. */
    private static final List<Duration> LOOKS_AFTER_START =
            List.of(Duration.ofMillis(20), Duration.ofMillis(100), Duration.ofMillis(400));

    private final ServiceDependencies shared;
    private final Map<String, ManagedService> services = new ConcurrentHashMap<>();
    private final Map<String, ManagedService> trials = new ConcurrentHashMap<>();
    private final Map<ManagedService, CompletableFuture<RecorderStatus>> questions = new ConcurrentHashMap<>();
    private final ProcessTable table = new ProcessTable();
    final ContainerServices containers = new ContainerServices();
    private final Set<ManagedService> leaving = ConcurrentHashMap.newKeySet();
    private Optional<ContainerWatch> containerWatch = Optional.empty();
    private volatile boolean takesContainers;
    private volatile Config config;
    private volatile boolean isGlancing;
    private Optional<StartWatch> starts = Optional.empty();
    private long round;

    public ServiceRegistry(DataDirectory data, Config config, IncidentStore incidents, Metrics metrics) {
        this.shared = new ServiceDependencies(data, incidents, new LostRings(data, incidents), metrics, new OomKills());
        this.config = config;
    }

    /** Picks up where the last daemon ended. */
    public void recover(Vertx vertx) {
        containerWatch = Optional.of(new ContainerWatch(vertx, shared.oomKills(), this::takeContainers));
        watchContainers();
        recoverServices();
    }

    void recoverServices() {
        DataDirectory data = shared.data();
        Map<ManagedService, SavedService> left = new HashMap<>();
        for (String name : SavedServiceFile.services(data)) {
            new SavedServiceFile(data, name)
                    .read()
                    .ifPresent(remembered -> left.put(add(name, remembered.owner()), remembered));
        }
        // Nothing says whose these are.
        DataDirectory.names(data.rings(), "").stream()
                .filter(name -> !services.containsKey(name))
                .forEach(name -> DataDirectory.delete(data.rings().resolve(name)));
        inParallel(left.keySet(), service -> service.recover(Objects.requireNonNull(left.get(service))));
        addConfigured();
        takesContainers = true;
    }

    private void watchContainers() {
        containerWatch.ifPresent(watch -> watch.configure(
                config.containers().wantsContainers(), config.containers().needsLabels()));
    }

    private void takeContainers(List<RunningContainer> running) {
        for (String name : containers.update(running, config.containers(), System.nanoTime())) {
            containerService(name).ifPresent(service -> {
                Runnable look = () -> service.tendSoon(List.of(), takenFor(service));
                look.run();
                LOOKS_AFTER_START.forEach(delay -> Background.after(delay, look));
            });
        }
    }

    /** Empty before the last daemon's services are recovered, and once this one stops. */
    private synchronized Optional<ManagedService> containerService(String name) {
        if (!takesContainers) {
            return Optional.empty();
        }
        return Optional.of(services.containsKey(name) ? services.get(name) : add(name, Posix.UID));
    }

    /** Makes the services agree with the containers. One whose name is still being given up gets its turn later. */
    private void tendContainers() {
        containers.forgetEnded(System.nanoTime());
        containers.names().forEach(this::containerService);
        for (ManagedService service : services.values()) {
            if (ContainerNames.isOne(service.name())
                    && containers.configOf(service.name()).isEmpty()
                    && leaving.add(service)) {
                Background.run(() -> {
                    Background.logFailureOf(() -> {
                        if (service.discardUnlessCrashWaits()) {
                            remove(service);
                        }
                    });
                    leaving.remove(service);
                });
            }
        }
    }

    private ServiceConfig configOf(String name) {
        return containers.configOf(name).orElseGet(() -> config.service(name));
    }

    /** Takes as long as writing the incidents does. */
    public void sealLostRings() {
        shared.lostRings().sealAll();
    }

    private static void inParallel(Collection<ManagedService> all, Consumer<ManagedService> work) {
        all.stream()
                .map(service -> CompletableFuture.runAsync(
                        () -> Background.logFailureOf(() -> work.accept(service)), Background.POOL))
                .toList()
                .forEach(CompletableFuture::join);
    }

    private ManagedService add(String name, int owner) {
        ManagedService service = new ManagedService(name, configOf(name), owner, false, shared, containers);
        shared.metrics().add(name);
        services.put(name, service);
        return service;
    }

    private synchronized void addConfigured() {
        config.services().keySet().stream()
                .filter(name -> !services.containsKey(name))
                .forEach(name -> add(name, Posix.UID));
        Set<ProcessSelector> selectors = config.services().values().stream()
                .map(ServiceConfig::selector)
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
        if (starts.isPresent()) {
            starts.get().watchOnly(selectors);
        } else if (!selectors.isEmpty()) {
            starts = StartWatch.start(selectors, new NewProcesses());
        }
    }

    private Stream<ManagedService> selectedBy(ProcessSelector selector) {
        return services.values().stream()
                .filter(service -> selector.equals(service.config().selector()));
    }

    private final class NewProcesses implements StartWatch.Taker {
        @Override
        public boolean wants(ProcessSelector selector, int pid) {
            return recorderOf(pid).isEmpty() && selectedBy(selector).anyMatch(service -> service.wants(pid));
        }

        @Override
        public void attachSoon(ProcessSelector selector, List<ProcessTable.Entry> processes) {
            selectedBy(selector).forEach(service -> service.tendSoon(processes, takenFor(service)));
        }
    }

    public void configure(Config next) {
        Set<String> removed = new HashSet<>(config.services().keySet());
        removed.removeAll(next.services().keySet());
        config = next;
        inParallel(List.copyOf(services.values()), service -> {
            if (!ContainerNames.isOne(service.name())) {
                service.configure(next.service(service.name()));
            }
            if (removed.contains(service.name())) {
                forgetIfIdle(service);
            }
        });
        addConfigured();
        watchContainers();
    }

    private Stream<ManagedService> all() {
        return Stream.concat(services.values().stream(), trials.values().stream());
    }

    public void tend() {
        round++;
        tendContainers();
        boolean needsTable = config.services().values().stream()
                .anyMatch(service ->
                        service.selector() != null && service.selector().needsTable());
        List<ProcessTable.Entry> processes = needsTable ? table.scan() : List.of();
        List<ManagedService> dormant = new ArrayList<>();
        all().forEach(service -> {
            // A recorder reports the ends of its processes by itself, so the service seldom needs a look.
            boolean isUrgent = service.isIdle() || service.newerConfig().isPresent();
            boolean isDue = isUrgent || round % ROUNDS_BETWEEN_LOOKS == 0;
            if (isDue && !isUrgent && service.isDormant() && !isGlancing) {
                dormant.add(service);
            } else if (isDue) {
                service.tendSoon(processes, takenFor(service));
            }
            if (service.idleTime().compareTo(FORGET_AFTER) > 0) {
                if (service.isTrial()) {
                    Background.run(() -> endTrial(service));
                } else if (!isConfigured(service)) {
                    Background.run(() -> forgetIfIdle(service));
                }
            }
        });
        if (!dormant.isEmpty()) {
            glanceAt(dormant, processes);
        }
    }

    private Predicate<Integer> takenFor(ManagedService service) {
        return pid -> service.records(pid) || recorderOf(pid).isPresent();
    }

    /** One thread looks at them all. Should a file system hold it up, later rounds give each its own again. */
    private void glanceAt(List<ManagedService> dormant, List<ProcessTable.Entry> processes) {
        isGlancing = true;
        Background.run(() -> {
            try {
                dormant.forEach(service -> Background.logFailureOf(() -> {
                    if (!service.glance(processes, takenFor(service))) {
                        service.tendSoon(processes, takenFor(service));
                    }
                }));
            } finally {
                isGlancing = false;
            }
        });
    }

    public boolean isAnyBusy() {
        return all().anyMatch(ManagedService::isBusy);
    }

    private boolean isConfigured(ManagedService service) {
        return !service.isTrial()
                && (config.services().containsKey(service.name()) || ContainerNames.isOne(service.name()));
    }

    private Optional<ManagedService> recorderOf(int pid) {
        return all().filter(service -> service.records(pid)).findFirst();
    }

    private void forgetIfIdle(ManagedService service) {
        forgetIfIdle(service, false);
    }

    private void forgetIfIdle(ManagedService service, boolean isPlaceNeeded) {
        if (service.discardIfIdle(isPlaceNeeded)) {
            remove(service);
        }
    }

    private synchronized void remove(ManagedService service) {
        if (services.remove(service.name(), service)) {
            shared.metrics().remove(service.name());
        }
        questions.remove(service);
    }

    private void endTrial(ManagedService trial) {
        if (trials.remove(trial.name(), trial)) {
            trial.discard();
            questions.remove(trial);
        }
    }

    /** Keeps the number of rings, threads and label values bounded. The longest idle service makes way. */
    private void makeRoom(String name, Peer peer) {
        if (!Config.isServiceName(name)) {
            throw Refusal.malformed(Config.NAME_RULE + ".");
        }
        List<ManagedService> rivals = all().filter(service -> !isConfigured(service) && peer.mayReach(service.owner()))
                .toList();
        int limit = peer.isAdministrator() ? MOST_UNCONFIGURED : MOST_PER_USER;
        boolean isFull = all().filter(service -> !isConfigured(service)).count() >= MOST_UNCONFIGURED;
        if (rivals.size() >= limit || isFull) {
            ManagedService longestIdle = rivals.stream()
                    .filter(service -> !service.isTrial() && service.isIdle())
                    .max(Comparator.comparing(ManagedService::idleTime))
                    .orElseThrow(() -> Refusal.conflict(
                            "too many services are recorded. Detach one, or name this one in the configuration."));
            forgetIfIdle(longestIdle, true);
        }
    }

    private synchronized ManagedService findOrAdd(String name, Peer peer) {
        ManagedService service = services.get(name);
        if (service == null) {
            makeRoom(name, peer);
            return add(name, peer.asOwner());
        }
        return service;
    }

    private ManagedService find(String name, Peer peer) {
        return Stream.of(trials.get(name), services.get(name))
                .filter(service -> service != null && peer.mayReach(service.owner()))
                .findFirst()
                .orElseThrow(() -> Refusal.unknown("there is no service " + name + ". `forensics status` lists them."));
    }

    /** A child of a recorded process has its agent before its recorder has heard of it. */
    private void requireUnrecorded(int pid, @Nullable ManagedService except, Peer peer) {
        reports(service -> service.records(ProcessId.parentOf(pid)) || service.records(pid));
        Optional<ManagedService> other = recorderOf(pid).filter(service -> !service.equals(except));
        if (other.isPresent()) {
            throw Refusal.conflict("process " + pid + " is already recorded"
                    + (peer.mayReach(other.get().owner())
                            ? " as " + other.get().name() + ". Detach that first."
                            : "."));
        }
    }

    /** The configured service whose selector means the asking process. */
    public Optional<String> selecting(Peer peer) {
        return config.services().entrySet().stream()
                .filter(entry -> {
                    ProcessSelector selector = entry.getValue().selector();
                    Integer user = entry.getValue().user();
                    return selector != null && (user == null || user == peer.uid()) && selector.matches(peer.pid());
                })
                .map(Map.Entry::getKey)
                .findFirst();
    }

    public void launch(String name, Peer peer) {
        requireUnrecorded(peer.pid(), services.get(name), peer);
        begin(name, peer, service -> service.launch(peer));
    }

    public ServiceReport attach(String name, int pid, Peer peer) {
        requireAttachable(pid, services.get(name), peer);
        return begin(name, peer, service -> service.attach(pid, peer)).report();
    }

    private void requireAttachable(int pid, @Nullable ManagedService except, Peer peer) {
        int process = ProcFiles.statusNumber(pid, "Tgid");
        if (process == Posix.PID) {
            throw Refusal.conflict("the daemon cannot record itself.");
        } else if (process != 0 && process != pid) {
            throw Refusal.malformed(pid + " is a thread. Attach its process, " + process + ".");
        }
        requireUnrecorded(pid, except, peer);
    }

    /** A name that was made up for a request that fails is not kept. */
    private ManagedService begin(String name, Peer peer, Consumer<ManagedService> request) {
        boolean isNew = !services.containsKey(name);
        ManagedService service = findOrAdd(name, peer);
        try {
            request.accept(service);
            return service;
        } catch (RuntimeException e) {
            if (isNew) {
                forgetIfIdle(service);
            }
            throw e;
        }
    }

    public ServiceReport beginTrial(String name, int pid, Peer peer) {
        requireAttachable(pid, null, peer);
        ManagedService trial = new ManagedService(
                name,
                new ServiceConfig(null, null, config.service(name).settings()),
                peer.asOwner(),
                true,
                shared,
                containers);
        synchronized (this) {
            ManagedService real = services.get(name);
            if (trials.containsKey(name) || (real != null && (!real.isIdle() || !peer.mayReach(real.owner())))) {
                throw Refusal.conflict("the name " + name + " is in use. Choose another for the trial.");
            }
            makeRoom(name, peer);
            trials.put(name, trial);
        }
        try {
            trial.attach(pid, peer);
            return trial.report();
        } catch (RuntimeException e) {
            endTrial(trial);
            throw e;
        }
    }

    /** Returns the trial's incident, which the caller deletes. */
    public Path endTrial(String name, Peer peer) {
        ManagedService trial = find(name, peer);
        if (!trial.isTrial()) {
            throw Refusal.conflict(name + " is not a trial. Use detach or snapshot.");
        }
        try {
            return trial.endTrial(peer);
        } finally {
            endTrial(trial);
        }
    }

    public ServiceReport detach(String name, Peer peer) {
        ManagedService service = find(name, peer);
        service.detach(peer);
        ServiceReport report = service.report();
        if (service.isTrial()) {
            endTrial(service);
        }
        return report;
    }

    public StoredIncident snapshot(String name, Peer peer) {
        ManagedService service = find(name, peer);
        if (service.isTrial()) {
            throw Refusal.conflict(name + " is a trial, which stores no incidents. Attach without --trial.");
        }
        return service.snapshot(peer);
    }

    /** By name. A recorder that does not answer in time is reported as it last was, and not asked again until it has. */
    public List<ServiceReport> reports(Predicate<ManagedService> isWanted) {
        Map<String, ManagedService> chosen = new TreeMap<>();
        all().filter(isWanted).forEach(service -> chosen.put(service.name(), service));
        CompletableFuture.allOf(chosen.values().stream()
                        .map(service -> questions.compute(
                                service,
                                (unused, open) -> open == null || open.isDone()
                                        ? CompletableFuture.supplyAsync(service::status, Background.POOL)
                                        : open))
                        .toArray(CompletableFuture<?>[]::new))
                .thenApply(unused -> true)
                .completeOnTimeout(false, STATUS_DEADLINE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        return chosen.values().stream().map(ManagedService::report).toList();
    }

    public void stop() {
        synchronized (this) {
            takesContainers = false;
        }
        inParallel(all().toList(), ManagedService::leave);
    }
}
