package dev.forensics.tests.workloads;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import java.util.Properties;
import java.util.stream.IntStream;
import javax.naming.Context;
import javax.naming.NamingException;
import javax.naming.directory.Attributes;
import javax.naming.directory.BasicAttributes;
import javax.naming.directory.DirContext;
import javax.naming.directory.InitialDirContext;

/** Clients that look values up by name. None of them repeats a request. */
final class DirectoryClients {
    private static final int HOSTS = 50;
    private static final int ENTRIES = 5;
    private static final String PATIENCE_MS = String.valueOf(LoadedServer.PATIENCE.toMillis());

    private interface Lookups {
        void run(DirContext directory) throws NamingException;
    }

    private DirectoryClients() {}

    static void writeHosts(Path work) throws IOException {
        Files.write(
                work.resolve("hosts"),
                IntStream.range(0, HOSTS)
                        .mapToObj(host -> "192.0.2." + host + " host" + host + ".test")
                        .toList());
    }

    static int dns(LoadedServer server, int number) throws IOException {
        Map<String, String> settings = Map.of(
                Context.INITIAL_CONTEXT_FACTORY,
                "com.sun.jndi.dns.DnsContextFactory",
                Context.PROVIDER_URL,
                "dns://127.0.0.1:" + server.port,
                "com.sun.jndi.dns.timeout.initial",
                PATIENCE_MS,
                "com.sun.jndi.dns.timeout.retries",
                "1");
        lookUp(settings, names -> {
            for (int turn = 0; turn < HOSTS; turn++) {
                int host = (number + turn) % HOSTS;
                Attributes records = names.getAttributes("host" + host + ".test", new String[] {"A"});
                assertThat(records.get("A").get()).isEqualTo("192.0.2." + host);
            }
        });
        return HOSTS;
    }

    static int ldap(LoadedServer server, int number) throws IOException {
        Map<String, String> settings = Map.of(
                Context.INITIAL_CONTEXT_FACTORY,
                "com.sun.jndi.ldap.LdapCtxFactory",
                Context.PROVIDER_URL,
                "ldap://127.0.0.1:" + server.port,
                "com.sun.jndi.ldap.read.timeout",
                PATIENCE_MS);
        lookUp(settings, people -> {
            for (int entry = 0; entry < ENTRIES; entry++) {
                String name = "cn=" + number + "-" + entry + ",o=test";
                String surname = ("n" + number).repeat(1 + entry * 100);
                Attributes person = new BasicAttributes("objectClass", "person");
                person.put("sn", surname);
                people.createSubcontext(name, person).close();
                assertThat(people.getAttributes(name).get("sn").get()).isEqualTo(surname);
            }
        });
        return 2 * ENTRIES;
    }

    private static void lookUp(Map<String, String> settings, Lookups lookups) throws IOException {
        Properties environment = new Properties();
        environment.putAll(settings);
        try {
            DirContext directory = new InitialDirContext(environment);
            try {
                lookups.run(directory);
            } finally {
                directory.close();
            }
        } catch (NamingException e) {
            throw new IOException(e);
        }
    }

    static int etcd(LoadedServer server, int number) throws IOException {
        String key = field("key", "key" + number);
        String value = field("value", (number + "-").repeat(1 + number % 100));
        assertThat(post(server, "/v3/kv/put", key + "," + value)).contains("\"revision\"");
        assertThat(post(server, "/v3/kv/range", key)).contains(key, value);
        return 2;
    }

    private static String field(String name, String value) {
        return "\"" + name + "\":\"" + Base64.getEncoder().encodeToString(value.getBytes(US_ASCII)) + "\"";
    }

    private static String post(LoadedServer server, String path, String fields) throws IOException {
        String body = "{" + fields + "}";
        try (TextConnection web = new TextConnection(server.port)) {
            web.send("POST " + path + " HTTP/1.0", "Content-Length: " + (body.length() + 2), "", body);
            web.expect("HTTP/1.0 200 OK");
            return web.rest();
        }
    }
}
