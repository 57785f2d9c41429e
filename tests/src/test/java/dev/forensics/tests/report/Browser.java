package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.security.auth.module.UnixSystem;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A headless Chromium with one page, driven through the DevTools protocol on a pipe. */
public final class Browser implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int DEADLINE_MINUTES = 5;

    private final Process process;
    private final List<JsonNode> events = new ArrayList<>();
    private String session = "";
    private int lastId;

    public Browser(Path profile) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                "sh",
                "-c",
                "exec chromium \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1",
                "sh",
                "--remote-debugging-pipe"));
        command.addAll(List.of("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"));
        command.addAll(List.of("--disable-background-networking", "--disable-component-update"));
        command.addAll(List.of("--window-size=1200,1400", "--user-data-dir=" + profile));
        if (new UnixSystem().getUid() == 0) {
            command.add("--no-sandbox");
        }
        process = new ProcessBuilder(command).start();
        CompletableFuture.delayedExecutor(DEADLINE_MINUTES, TimeUnit.MINUTES).execute(process::destroyForcibly);
    }

    public void open(Path page) throws IOException {
        String target = call("Target.createTarget", Map.of("url", "about:blank"))
                .path("targetId")
                .asText();
        session = call("Target.attachToTarget", Map.of("targetId", target, "flatten", true))
                .path("sessionId")
                .asText();
        for (String domain : List.of("Page", "Runtime", "Log", "Network")) {
            call(domain + ".enable", Map.of());
        }
        call("Page.setLifecycleEventsEnabled", Map.of("enabled", true));
        events.clear();
        // The blank page may report its own load as late as this.
        JsonNode loader =
                call("Page.navigate", Map.of("url", page.toUri().toString())).path("loaderId");
        while (events("Page.lifecycleEvent").stream()
                .map(event -> event.path("params"))
                .noneMatch(step -> step.path("name").asText().equals("load")
                        && step.path("loaderId").equals(loader))) {
            events.add(receive());
        }
    }

    /** The value of a JavaScript expression, as text. */
    public String evaluate(String expression) throws IOException {
        JsonNode answer = call("Runtime.evaluate", Map.of("expression", expression, "returnByValue", true));
        assertThat(answer.has("exceptionDetails")).as(answer.toString()).isFalse();
        return answer.path("result").path("value").asText();
    }

    public String textOf(String selector) throws IOException {
        return evaluate("document.querySelector('" + selector + "').textContent");
    }

    /** With the mouse, at these fractions of the element's width and height. */
    void click(String selector, double across, double down) throws IOException {
        String element = "document.querySelector('" + selector + "')";
        evaluate(element + ".scrollIntoView({block: 'center'})");
        JsonNode box = JSON.readTree(evaluate("JSON.stringify(" + element + ".getBoundingClientRect())"));
        double x = box.path("x").asDouble() + across * box.path("width").asDouble();
        double y = box.path("y").asDouble() + down * box.path("height").asDouble();
        for (String type : List.of("mousePressed", "mouseReleased")) {
            call("Input.dispatchMouseEvent", Map.of("type", type, "x", x, "y", y, "button", "left", "clickCount", 1));
        }
    }

    void click(String selector) throws IOException {
        click(selector, 0.5, 0.5);
    }

    void type(String text) throws IOException {
        call("Input.insertText", Map.of("text", text));
    }

    /** No error, breach of the security policy or dialog, and no request but that for the page. */
    public void assertQuiet() {
        assertThat(events("Runtime.exceptionThrown")).isEmpty();
        assertThat(events("Log.entryAdded")).isEmpty();
        assertThat(events("Page.javascriptDialogOpening")).isEmpty();
        assertThat(events("Network.requestWillBeSent")).hasSize(1);
    }

    private List<JsonNode> events(String method) {
        return events.stream()
                .filter(event -> event.path("method").asText().equals(method))
                .toList();
    }

    private JsonNode call(String method, Map<String, Object> parameters) throws IOException {
        int id = ++lastId;
        process.getOutputStream()
                .write(JSON.writeValueAsBytes(
                        Map.of("id", id, "method", method, "params", parameters, "sessionId", session)));
        process.getOutputStream().write(0);
        process.getOutputStream().flush();
        JsonNode message = receive();
        for (; message.path("id").asInt() != id; message = receive()) {
            events.add(message);
        }
        assertThat(message.has("error")).as(message.toString()).isFalse();
        return message.path("result");
    }

    private JsonNode receive() throws IOException {
        ByteArrayOutputStream message = new ByteArrayOutputStream();
        for (int next; (next = process.getInputStream().read()) != 0; message.write(next)) {
            if (next < 0) {
                throw new IOException("Chromium has ended; is the chromium package installed?");
            }
        }
        return JSON.readTree(message.toByteArray());
    }

    @Override
    public void close() throws IOException {
        List<ProcessHandle> helpers = process.descendants().toList();
        // It ends in good order when its pipe does, but its helpers may outlive it and write to its profile.
        process.getOutputStream().close();
        process.onExit().join();
        helpers.forEach(ProcessHandle::destroyForcibly);
        // An orphan that nobody has reaped yet has no command.
        await().pollDelay(Duration.ZERO)
                .atMost(Duration.ofMinutes(DEADLINE_MINUTES))
                .until(() -> helpers.stream()
                        .allMatch(helper -> helper.info().command().isEmpty()));
    }
}
