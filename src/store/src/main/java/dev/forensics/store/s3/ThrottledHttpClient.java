package dev.forensics.store.s3;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.util.concurrent.TimeUnit;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.SdkHttpClient;

/** Paces the bodies of requests. It sits below the SDK, which also reads a body to sign it. */
final class ThrottledHttpClient implements SdkHttpClient {
    /** So much lateness is made up for, since no sleep is exact. */
    private static final long SLACK_NS = TimeUnit.MILLISECONDS.toNanos(50);

    private final SdkHttpClient http;
    private final long bytesPerSecond;
    private long dueNs = System.nanoTime();

    ThrottledHttpClient(SdkHttpClient http, long bytesPerSecond) {
        this.http = http;
        this.bytesPerSecond = bytesPerSecond;
    }

    @Override
    public ExecutableHttpRequest prepareRequest(HttpExecuteRequest request) {
        return http.prepareRequest(request.contentStreamProvider()
                .map(body -> HttpExecuteRequest.builder()
                        .request(request.httpRequest())
                        .contentStreamProvider(() -> paced(body.newStream()))
                        .build())
                .orElse(request));
    }

    private InputStream paced(InputStream body) {
        return new FilterInputStream(body) {
            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                int count = in.read(into, offset, length);
                try {
                    TimeUnit.NANOSECONDS.sleep(delayAfter(Math.max(0, count)));
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                    throw new InterruptedIOException();
                }
                return count;
            }
        };
    }

    private synchronized long delayAfter(long bytes) {
        long nowNs = System.nanoTime();
        dueNs = Math.max(dueNs, nowNs - SLACK_NS) + TimeUnit.SECONDS.toNanos(bytes) / bytesPerSecond;
        return dueNs - nowNs;
    }

    @Override
    public String clientName() {
        return http.clientName();
    }

    @Override
    public void close() {
        http.close();
    }
}
