package dev.forensics.tests.workloads;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;

/** Clients that hand over messages, and see each of them come out again. */
final class MessageClients {
    private static final int MESSAGES = 20;

    private static final int MQTT_CONNECT = 0x10;
    private static final int MQTT_CONNACK = 0x20;
    private static final int MQTT_PUBLISH = 0x30;
    private static final int MQTT_SUBSCRIBE = 0x82;
    private static final int MQTT_SUBACK = 0x90;
    private static final int MQTT_DISCONNECT = 0xe0;

    private MessageClients() {}

    private static List<String> messages(int number) {
        return IntStream.range(0, MESSAGES)
                .mapToObj(each -> "message " + each + " of session " + number)
                .toList();
    }

    static int mqtt(LoadedServer server, int number) throws IOException {
        String topic = mqttText("topic/" + number);
        try (TextConnection broker = new TextConnection(server.port)) {
            // Version 3.1.1, a clean session, and no keep-alive.
            String greeting = mqttText("MQTT") + "\4\2\0\0" + mqttText("client" + number);
            exchange(broker, mqttPacket(MQTT_CONNECT, greeting), mqttPacket(MQTT_CONNACK, "\0\0"));
            exchange(broker, mqttPacket(MQTT_SUBSCRIBE, "\0\1" + topic + "\0"), mqttPacket(MQTT_SUBACK, "\0\1\0"));
            for (String message : messages(number)) {
                String packet = mqttPacket(MQTT_PUBLISH, topic + message);
                exchange(broker, packet, packet);
            }
            exchange(broker, mqttPacket(MQTT_DISCONNECT, ""), "");
        }
        return MESSAGES;
    }

    /** For a body of under 128 bytes. */
    private static String mqttPacket(int type, String body) {
        return Character.toString(type) + (char) body.length() + body;
    }

    private static String mqttText(String text) {
        return "\0" + (char) text.length() + text;
    }

    private static void exchange(TextConnection broker, String request, String answer) throws IOException {
        broker.sendBytes(request.getBytes(ISO_8859_1));
        assertThat(broker.text(answer.length())).isEqualTo(answer);
    }

    static int nats(LoadedServer server, int number) throws IOException {
        String subject = "subject." + number;
        try (TextConnection broker = new TextConnection(server.port)) {
            broker.expectStart("INFO ");
            broker.send("CONNECT {\"verbose\":false}", "SUB " + subject + " 1");
            for (String message : messages(number)) {
                broker.send("PUB " + subject + " " + message.length(), message);
                String header = broker.line();
                for (; header.equals("PING"); header = broker.line()) {
                    broker.send("PONG");
                }
                assertThat(header).isEqualTo("MSG " + subject + " 1 " + message.length());
                broker.expect(message);
            }
        }
        return MESSAGES;
    }

    static int beanstalk(LoadedServer server, int number) throws IOException {
        try (TextConnection queue = new TextConnection(server.port)) {
            queue.ask("use tube" + number, "USING ");
            queue.ask("watch tube" + number, "WATCHING ");
            for (String message : messages(number)) {
                queue.send("put 0 0 600 " + message.length(), message);
                String job = queue.expectStart("INSERTED ");
                queue.send("reserve", "delete " + job);
                queue.expect("RESERVED " + job + " " + message.length(), message, "DELETED");
            }
        }
        return MESSAGES;
    }

    static int syslog(LoadedServer server, int number) throws IOException {
        try (TextConnection log = new TextConnection(server.port)) {
            for (String message : messages(number)) {
                log.sendBytes(("<14>Jan  1 00:00:00 host s" + number + ": " + message + "\n").getBytes(ISO_8859_1));
            }
        }
        Path file = server.work.resolve("s" + number + ".log");
        awaitText(file, messages(number));
        assertThat(Files.readAllLines(file)).containsExactlyInAnyOrderElementsOf(messages(number));
        return MESSAGES;
    }

    static int smtp(LoadedServer server, int number) throws IOException {
        String recipient = "<reader" + number + "@example.test>";
        try (TextConnection mail = new TextConnection(server.port)) {
            mail.expectStart("220 ");
            mail.ask("HELO client.test", "250 ");
            mail.ask("MAIL FROM:<writer@example.test>", "250 ");
            mail.ask("RCPT TO:" + recipient, "250 ");
            mail.ask("DATA", "354 ");
            mail.send("Subject: " + number, "", String.join("\r\n", messages(number)));
            String id = mail.ask(".", "250 2.0.0 Ok: queued as ");
            mail.ask("QUIT", "221 ");
            awaitText(server.work.resolve("log"), List.of(id + ": to=" + recipient, id + ": removed"));
        }
        return 1;
    }

    private static void awaitText(Path file, List<String> parts) {
        Awaitility.await(parts + " in " + file)
                .atMost(LoadedServer.PATIENCE)
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(10))
                .until(() -> Files.exists(file) && parts.stream().allMatch(Files.readString(file)::contains));
    }
}
