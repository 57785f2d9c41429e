package dev.forensics.daemon.kubernetes;

import java.io.IOException;

/** The Kubernetes API, as far as Events need it. */
interface ApiServer {
    record Reply(int status, String body) {}

    Reply post(String path, String json) throws IOException;
}
