package dev.forensics.tests.workloads;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** Clients that download the pages of a site, which have from a few bytes to 100 KiB. */
final class FileClients {
    private static final List<String> PAGES = IntStream.range(0, 14)
            .mapToObj(page -> ("this is " + page + "\n").repeat(1 << page))
            .toList();

    private FileClients() {}

    static void writeSite(Path work) throws IOException {
        Path site = Files.createDirectory(work.resolve("site"));
        for (int page = 0; page < PAGES.size(); page++) {
            Files.writeString(site.resolve(String.valueOf(page)), PAGES.get(page));
        }
    }

    static int http(LoadedServer server, int number) throws IOException {
        int page = number % PAGES.size();
        try (TextConnection web = new TextConnection(server.port)) {
            assertThat(web.getLast("/" + page)).isEqualTo(PAGES.get(page));
        }
        return 1;
    }

    static int ftp(LoadedServer server, int number) throws IOException {
        try (TextConnection control = new TextConnection(server.port)) {
            control.expectStart("220 ");
            control.ask("USER anonymous", "331 ");
            control.ask("PASS none", "230 ");
            control.ask("TYPE I", "200 ");
            for (int page = number % 2; page < PAGES.size(); page += 2) {
                int dataPort = Integer.parseInt(control.ask("EPSV", "229 ").split("\\|+", -1)[1]);
                try (TextConnection data = new TextConnection(dataPort)) {
                    control.ask("RETR " + page, "150 ");
                    assertThat(data.rest()).isEqualTo(PAGES.get(page));
                }
                control.expectStart("226 ");
            }
            control.ask("QUIT", "221 ");
        }
        return PAGES.size() / 2;
    }

    static int ssh(LoadedServer server, int number) {
        int page = number % PAGES.size();
        String login = "ssh -F none -i user -o BatchMode=yes -o UserKnownHostsFile=known -p " + server.port;
        assertThat(server.run(LoadedServer.words(login + " 127.0.0.1 cat ~/site/" + page)))
                .isEqualTo(PAGES.get(page));
        return 1;
    }
}
