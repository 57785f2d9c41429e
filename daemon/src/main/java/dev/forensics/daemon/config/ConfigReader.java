package dev.forensics.daemon.config;

import dev.forensics.daemon.selector.ProcessSelector;
import dev.forensics.daemon.selector.SelectorKey;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.linux.log.LogLevels;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.store.age.Recipients;
import dev.forensics.store.s3.S3Url;
import dev.forensics.store.s3.StoreAccess;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The configuration's keys, their defaults and their limits. */
public final class ConfigReader {
    private static final long MIB = 1 << 20;
    private static final long LARGEST_SIZE = 1L << 60;
    private static final int LONGEST_SOCKET_PATH = 107;
    private static final Duration SHORTEST = Duration.ofMillis(100);
    /** Below this, the scheduler alone makes a healthy recorder look late. */
    private static final Duration SHORTEST_STALL_LIMIT = Duration.ofMillis(10);

    private static final List<String> TOP_KEYS =
            List.of("data-dir", "socket", "listen", "log", "defaults", "incidents", "services", ContainerKeys.OPT_IN);
    private static final List<String> SETTING_KEYS = List.of(
            "window",
            "checkpoint-interval",
            "max-ring-size",
            "max-base-size",
            "arena-size",
            "cpu-baseline",
            "mode",
            "token-wait-budget",
            "stall-limit",
            "allow-async-io",
            "trap-generated-code",
            "exit-codes",
            "on-output",
            "record-after-trigger",
            "raise-memory-limit");
    private static final List<String> SERVICE_KEYS = Stream.concat(
                    Stream.of(SelectorKey.values()).map(SelectorKey::key),
                    Stream.concat(Stream.of(ContainerKeys.CONTAINER, ContainerKeys.POD, "user"), SETTING_KEYS.stream()))
            .toList();
    private static final List<String> INCIDENT_KEYS = List.of(
            "max-total-size",
            "max-age",
            "min-free-space",
            "rate-period",
            "max-per-signature",
            "max-per-service",
            "on-incident",
            "on-incident-timeout",
            "encrypt-to",
            "upload");
    private static final List<String> UPLOAD_KEYS = List.of("url", "endpoint", "region", "max-rate");

    private ConfigReader() {}

    public static Config defaults() {
        return read(new Section(Path.of(""), "", null));
    }

    public static Config read(Path file) {
        return read(YamlFile.read(file).allowing(TOP_KEYS));
    }

    private static Config read(Section top) {
        Settings defaults = settings(top.section("defaults").allowing(SETTING_KEYS), Settings.BUILT_IN);
        return new Config(
                top.path("data-dir").orElseGet(DefaultPaths::dataDir),
                socket(top),
                top.value("listen", Values::address)
                        .orElseGet(() -> Values.address("9477"))
                        .orElse(null),
                top.has("listen"),
                log(top),
                defaults,
                incidents(top.section("incidents").allowing(INCIDENT_KEYS)),
                services(top.section("services"), defaults),
                ContainerKeys.read(top, defaults, service -> settings(service, defaults)));
    }

    /** Each entry of a list is checked alone first, so that an error names its line. */
    private static LogLevels log(Section top) {
        List<String> entries =
                top.list("log", text -> LogLevels.parse(text).toString()).orElse(List.of());
        return LogLevels.parse(entries.isEmpty() ? "info" : String.join(", ", entries));
    }

    private static Path socket(Section top) {
        Path socket = top.path("socket").orElseGet(DefaultPaths::socket);
        if (socket.toString().getBytes(StandardCharsets.UTF_8).length > LONGEST_SOCKET_PATH) {
            String problem =
                    socket + " is longer than the 107 bytes that a socket's path may have. Set a shorter `socket`.";
            throw top.has("socket") ? top.error("socket", problem) : new ForensicsException(problem);
        }
        return socket;
    }

    private static Settings settings(Section section, Settings inherited) {
        Settings.Recorder base = inherited.recorder();
        Settings.Recorder recorder = new Settings.Recorder(
                section.value("window", Values.durationFrom(SHORTEST)).orElse(base.window()),
                section.value("checkpoint-interval", Values.durationFrom(SHORTEST))
                        .orElse(base.checkpointInterval()),
                section.value("max-ring-size", Values.bytesFrom(MIB, LARGEST_SIZE))
                        .orElse(base.maxRingBytes()),
                section.value("max-base-size", Values.bytesFrom(MIB, LARGEST_SIZE))
                        .orElse(base.maxBaseBytes()),
                section.value("arena-size", Values.bytesFrom(MIB, 1024 * MIB)).orElse(base.arenaBytes()),
                section.value("cpu-baseline", Units::parseCpuBaseline).orElse(base.cpuLevel()),
                section.value("mode", RecordingMode::parse).orElse(base.mode()),
                section.value("token-wait-budget", Values::budget).orElse(base.tokenWaitBudget()),
                section.value("stall-limit", Values.durationFrom(SHORTEST_STALL_LIMIT))
                        .orElse(base.stallLimit()),
                section.value("allow-async-io", Values::flag).orElse(base.allowsAsyncIo()),
                section.value("trap-generated-code", Values::flag).orElse(base.trapsGeneratedCode()),
                section.list("on-output", OutputPattern::parse).orElse(base.onOutput()));
        Duration after = section.value("record-after-trigger", Values.durationFrom(Duration.ZERO))
                .orElse(inherited.recordAfterTrigger());
        if (after.compareTo(recorder.window()) >= 0) {
            throw section.error(
                    section.has("record-after-trigger") ? "record-after-trigger" : "window",
                    "record-after-trigger must be shorter than the window, or the crash itself would be dropped.");
        }
        ExitCodes exitCodes = section.list("exit-codes", ExitCodes::parse)
                .map(ExitCodes::union)
                .orElse(inherited.exitCodes());
        boolean raises = section.value("raise-memory-limit", Values::flag).orElse(inherited.raisesMemoryLimit());
        return new Settings(recorder, exitCodes, after, raises);
    }

    private static IncidentPolicy incidents(Section section) {
        List<String> command = section.list("on-incident", text -> text).orElse(List.of());
        if (!command.isEmpty()
                && !section.isList("on-incident")
                && command.get(0).matches("(?s).*\\s.*")) {
            throw section.error(
                    "on-incident", "no shell runs this. Write a list, such as [/usr/local/bin/upload, \"{path}\"].");
        }
        return new IncidentPolicy(
                section.value("max-total-size", Values.bytesFrom(MIB, LARGEST_SIZE))
                        .orElse(20 * 1024 * MIB),
                section.value("max-age", Values.durationFrom(Duration.ofSeconds(1)))
                        .orElse(Duration.ofDays(30)),
                section.value("min-free-space", Values.bytesFrom(0, LARGEST_SIZE))
                        .orElse(null),
                section.value("rate-period", Values.durationFrom(Duration.ZERO)).orElse(Duration.ofHours(1)),
                section.value("max-per-signature", Values::count).orElse(3),
                section.value("max-per-service", Values::count).orElse(10),
                command,
                section.value("on-incident-timeout", Values.durationFrom(SHORTEST))
                        .orElse(Duration.ofMinutes(10)),
                recipients(section),
                section.has("upload") ? upload(section) : null);
    }

    private static Recipients recipients(Section incidents) {
        List<String> keys = incidents.list("encrypt-to", Recipients::parseKey).orElse(List.of());
        try {
            return new Recipients(keys);
        } catch (ForensicsException e) {
            throw incidents.error("encrypt-to", String.valueOf(e.getMessage()));
        }
    }

    private static UploadPolicy upload(Section incidents) {
        Section section = incidents.section("upload").allowing(UPLOAD_KEYS);
        return new UploadPolicy(
                section.value("url", S3Url::parse)
                        .orElseThrow(() -> incidents.error("upload", "it needs a url, such as s3://bucket/prefix.")),
                new StoreAccess(
                        section.value("endpoint", StoreAccess::parseEndpoint).orElse(null),
                        section.value("region", StoreAccess::parseRegion).orElse(null),
                        section.value("max-rate", Values::bytesPerSecond).orElse(20 * MIB)));
    }

    private static Map<String, ServiceConfig> services(Section all, Settings defaults) {
        Map<String, ServiceConfig> services = new TreeMap<>();
        for (String name : all.keys()) {
            if (!Config.isServiceName(name)) {
                throw all.error(name, Config.NAME_RULE + ".");
            }
            Section section = all.section(name).allowing(SERVICE_KEYS);
            if (ContainerKeys.selectsContainers(section)) {
                continue;
            }
            ServiceConfig service = new ServiceConfig(
                    selector(section), section.value("user", Values::user).orElse(null), settings(section, defaults));
            services.forEach((otherName, other) -> {
                if (service.selector() != null
                        && service.selector().equals(other.selector())
                        && Objects.equals(service.user(), other.user())) {
                    throw all.error(name, "it selects the same processes as " + otherName + ". Keep one of them.");
                }
            });
            services.put(name, service);
        }
        return services;
    }

    private static @Nullable ProcessSelector selector(Section section) {
        List<SelectorKey> kinds = Stream.of(SelectorKey.values())
                .filter(kind -> section.has(kind.key()))
                .toList();
        if (kinds.isEmpty()) {
            return null;
        }
        SelectorKey kind = kinds.get(0);
        if (kinds.size() > 1) {
            throw section.error(
                    kinds.get(1).key(), "the service is already selected by " + kind.key() + ". Keep one of them.");
        }
        return section.value(kind.key(), text -> kind.parse(text, section::toPath))
                .orElseThrow();
    }
}
