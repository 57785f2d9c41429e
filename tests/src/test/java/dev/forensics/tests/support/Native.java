package dev.forensics.tests.support;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs programs without the recorder, each with a deadline. */
public final class Native {
    private static final int DEADLINE_SECONDS = 600;
    private static final int END_OF_PORTS = 32_000;
    private static final List<DatagramSocket> RESERVATIONS = new ArrayList<>();
    private static int nextPort = 20_000;

    /** {@code output} holds stdout and stderr together. */
    public record Result(int status, String output) {}

    private Native() {}

    public static Result run(Path directory, String... command) {
        return run(directory, List.of(command));
    }

    public static Result run(Path directory, List<String> command) {
        try {
            Path output = Files.createTempFile("forensics-test", ".out");
            Process process = new ProcessBuilder(command)
                    .directory(directory.toFile())
                    .redirectInput(new File("/dev/null"))
                    .redirectErrorStream(true)
                    .redirectOutput(output.toFile())
                    .start();
            try {
                if (!process.waitFor(DEADLINE_SECONDS, TimeUnit.SECONDS)) {
                    throw new AssertionError(command + " did not end");
                }
                return new Result(process.exitValue(), new String(Files.readAllBytes(output), StandardCharsets.UTF_8));
            } finally {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                process.destroyForcibly().waitFor();
                Files.delete(output);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /**
     * A TCP port that stays free. The kernel picks no port this low by itself, and this JVM holds the UDP port of the same
     * number, which keeps it from the tests in other JVMs. It does so on another address, since name servers need UDP too.
     */
    public static synchronized int freePort() {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        while (nextPort < END_OF_PORTS) {
            int port = nextPort++;
            try {
                RESERVATIONS.add(new DatagramSocket(new InetSocketAddress("127.0.0.2", port)));
                new ServerSocket(port, 1, loopback).close();
                return port;
            } catch (BindException taken) {
                continue;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        throw new AssertionError("no port is free");
    }
}
