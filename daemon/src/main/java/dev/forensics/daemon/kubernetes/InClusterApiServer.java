package dev.forensics.daemon.kubernetes;

import dev.forensics.daemon.host.Failures;
import dev.forensics.linux.ForensicsException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Map;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;

/** The API server as a pod reaches it. The kubelet replaces the token and the authority, so each request reads them. */
final class InClusterApiServer implements ApiServer {
    private static final Path ACCOUNT = Path.of("/var/run/secrets/kubernetes.io/serviceaccount");
    private static final int TIMEOUT_MS = 10_000;
    private static final int LONGEST_REPLY = 1 << 16;

    private final Map<String, String> environment;

    InClusterApiServer(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public Reply post(String path, String json) throws IOException {
        URL url = url(environment, path);
        HttpsURLConnection connection = (HttpsURLConnection) url.openConnection(Proxy.NO_PROXY);
        try {
            connection.setSSLSocketFactory(trustingTheCluster());
            connection.setRequestProperty("Authorization", "Bearer " + token());
            connection.setRequestProperty("Content-Type", "application/json");
            connection.setRequestProperty("Accept", "application/json");
            connection.setRequestProperty("User-Agent", "forensicsd");
            connection.setInstanceFollowRedirects(false);
            connection.setConnectTimeout(TIMEOUT_MS);
            connection.setReadTimeout(TIMEOUT_MS);
            connection.setDoOutput(true);
            try (OutputStream request = connection.getOutputStream()) {
                request.write(json.getBytes(StandardCharsets.UTF_8));
            }
            int status = connection.getResponseCode();
            try (InputStream error = connection.getErrorStream()) {
                return new Reply(
                        status,
                        error == null ? "" : new String(error.readNBytes(LONGEST_REPLY), StandardCharsets.UTF_8));
            }
        } catch (IOException e) {
            throw new IOException(
                    "cannot reach the API server at " + url.getAuthority() + ": " + Failures.reason(e), e);
        } finally {
            connection.disconnect();
        }
    }

    static URL url(Map<String, String> environment, String path) {
        String host = environment.getOrDefault("KUBERNETES_SERVICE_HOST", "");
        String port = environment.getOrDefault("KUBERNETES_SERVICE_PORT", "");
        try {
            return new URI("https", null, host, Integer.parseInt(port), path, null, null).toURL();
        } catch (URISyntaxException | IOException | IllegalArgumentException e) {
            throw new ForensicsException(
                    "KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT name no API server. Is the daemon in a pod?",
                    e);
        }
    }

    /** A bad header's exception would quote it. */
    private static String token() {
        String token = new String(read("token"), StandardCharsets.US_ASCII).strip();
        if (!token.matches("[!-~]+")) {
            throw new ForensicsException(ACCOUNT.resolve("token") + " holds no token.");
        }
        return token;
    }

    private static SSLSocketFactory trustingTheCluster() throws IOException {
        try {
            KeyStore authorities = KeyStore.getInstance(KeyStore.getDefaultType());
            authorities.load(null, null);
            for (Certificate authority : CertificateFactory.getInstance("X.509")
                    .generateCertificates(new ByteArrayInputStream(read("ca.crt")))) {
                authorities.setCertificateEntry("authority" + authorities.size(), authority);
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(authorities);
            SSLContext tls = SSLContext.getInstance("TLS");
            tls.init(null, trust.getTrustManagers(), null);
            return tls.getSocketFactory();
        } catch (GeneralSecurityException e) {
            throw new ForensicsException(ACCOUNT.resolve("ca.crt") + " holds no certificate.", e);
        }
    }

    private static byte[] read(String name) {
        try {
            return Files.readAllBytes(ACCOUNT.resolve(name));
        } catch (IOException e) {
            throw Failures.cannot("read the service account's " + ACCOUNT.resolve(name), e);
        }
    }
}
