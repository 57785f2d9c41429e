package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;
import static dev.forensics.bench.Workspace.words;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;

/** 50 connections that fetch a small file. With two workers nothing is pinned, or they would share a core. */
record NginxWorkload(int workers) implements Workload {
    private String configuration(int port) {
        return """
            daemon off; worker_processes %d; pid %2$d.pid;
            events { }
            http {
                access_log off; keepalive_requests 1000000;
                client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
                uwsgi_temp_path temp; scgi_temp_path temp;
                server { listen 127.0.0.1:%2$d reuseport; root .; }
            }
            """.formatted(workers, port);
    }

    @Override
    public List<String> server(Workspace workspace, int port) throws IOException {
        Files.writeString(workspace.directory.resolve("page"), "x".repeat(600));
        Files.writeString(workspace.directory.resolve(port + ".conf"), configuration(port));
        List<String> nginx =
                join(words("/usr/sbin/nginx -e stderr -c " + port + ".conf -p"), List.of(workspace.directory + "/"));
        return workers == 1 ? join(SERVER_CORE, nginx) : nginx;
    }

    @Override
    public Turn load(Workspace workspace, int port, double seconds) throws IOException, InterruptedException {
        List<String> client = words(workspace.compile("saturate") + " " + port + " " + seconds + " http page");
        return Turn.parse(workspace.run(workers == 1 ? join(CLIENT_CORE, client) : client));
    }
}
