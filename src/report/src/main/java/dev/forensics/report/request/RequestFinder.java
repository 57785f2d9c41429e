package dev.forensics.report.request;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.language.Failure;
import dev.forensics.report.runtime.Inspection;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the request behind a failure of one process.
 *
 * @param scratch a directory for its files
 * @param peers names the other end for a read
 */
public record RequestFinder(
        IncidentStreams recording,
        Manifest.ProcessInfo process,
        Path scratch,
        Function<DecodedEvent, Optional<String>> peers,
        Consumer<String> warnings) {
    private static final Duration LONGEST_REPLAY = Duration.ofSeconds(20);
    private static final int MOST_OTHERS = 20;

    /**
     * What led up to a failure.
     *
     * @param calls the process's last before it, and the {@code inputs} of the failing thread
     * @param descriptor the connection that the runtime names
     * @param event the first after it, or the largest number
     */
    public record Circumstances(
            List<DecodedEvent> calls,
            List<DecodedEvent> inputs,
            @Nullable Integer descriptor,
            long event,
            @Nullable Failure failure) {}

    public static boolean isInput(DecodedEvent call) {
        return ConnectionCalls.isInput(call);
    }

    public Optional<Request> find(Circumstances given) {
        return ConnectionCalls.lastInput(given.calls, given.inputs, given.descriptor)
                .map(input -> {
                    List<DecodedEvent> calls = ConnectionCalls.around(input, given.calls);
                    Conversation onWire = new Conversation(WholeInputs.of(recording, process.serial(), calls));
                    String evidence = evidenceOf(given.failure);
                    if (!onWire.isEncrypted()) {
                        return describe(
                                onWire.served(evidence)
                                        .orElseGet(() -> unknown(input, Objects.requireNonNull(input.data()))),
                                false);
                    }
                    List<Transfer> decrypted = decrypt(calls, given.event);
                    Optional<Transfer> last =
                            decrypted.stream().filter(text -> !text.isSent()).reduce((earlier, later) -> later);
                    return describe(
                            last.map(text -> new Conversation(decrypted)
                                            .served(evidence)
                                            .orElseGet(() -> unknown(text.call(), RequestText.unparsed(text.start()))))
                                    .orElseGet(() -> unknown(
                                            input,
                                            input.observed()
                                                    ? "encrypted, and an observed stretch does not hold its plain text"
                                                    : "encrypted, and not read through OpenSSL")),
                            true);
                });
    }

    private List<Transfer> decrypt(List<DecodedEvent> calls, long untilEvent) {
        if (calls.get(calls.size() - 1).observed()) {
            return List.of();
        }
        try (Inspection inspection =
                Inspection.open(recording.file(), process.pid(), Files.createTempDirectory(scratch, "tls"))) {
            return new TlsPlainText(inspection, System.nanoTime() + LONGEST_REPLAY.toNanos()).of(calls, untilEvent);
        } catch (ForensicsException | IOException problem) {
            warnings.accept("the request could not be decrypted: " + problem.getMessage());
            return List.of();
        }
    }

    private static Conversation.Served unknown(DecodedEvent input, String summary) {
        return new Conversation.Served(
                "unknown", new RequestText(0, summary), new Transfer(input, false, "", 0), List.of());
    }

    /** The outer frames may hold the whole input, which would speak for every request in it. */
    private static String evidenceOf(@Nullable Failure failure) {
        return failure == null
                ? ""
                : failure.message() + " "
                        + failure.stack().stream()
                                .flatMap(frame -> Stream.ofNullable(frame.locals()))
                                .limit(2)
                                .flatMap(List::stream)
                                .map(StackFrame.Local::value)
                                .collect(Collectors.joining(" "));
    }

    private Request describe(Conversation.Served served, boolean isTls) {
        DecodedEvent call = served.first().call();
        RequestText text = served.text();
        return new Request(
                served.protocol(),
                text.summary(),
                peers.apply(call).orElse(null),
                call.event(),
                call.tid(),
                call.fd(),
                call.timeNs(),
                true,
                text.traceparent(),
                text.headers(),
                text.body(),
                served.others().stream()
                        .limit(MOST_OTHERS)
                        .map(RequestText::summary)
                        .toList(),
                isTls);
    }
}
