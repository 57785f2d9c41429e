package dev.forensics.bench;

import dev.forensics.linux.sys.CpuClock;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What one process has used so far, and what it holds. */
final class ProcessUsage {
    private ProcessUsage() {}

    static double cpuSeconds(ProcessHandle process) {
        return CpuClock.ofProcess((int) process.pid()).nowNs() / 1e9;
    }

    /** A field of its status in /proc, such as VmRSS or VmHWM. */
    static double mebibytes(ProcessHandle process, String field) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
                .filter(line -> line.startsWith(field))
                .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024.0)
                .sum();
    }

    /** The first address in its private, writable memory at which a regular expression matches. */
    static long find(ProcessHandle process, String expression) throws IOException {
        Pattern wanted = Pattern.compile(expression, Pattern.DOTALL);
        try (RandomAccessFile memory = new RandomAccessFile("/proc/" + process.pid() + "/mem", "r")) {
            for (String line : Files.readAllLines(Path.of("/proc/" + process.pid() + "/maps"))) {
                String[] fields = line.split("[- ]", 3);
                if (fields[2].startsWith("rw-p")) {
                    long start = Long.parseLong(fields[0], 16);
                    byte[] bytes = new byte[Math.toIntExact(Long.parseLong(fields[1], 16) - start)];
                    memory.seek(start);
                    memory.readFully(bytes);
                    Matcher found = wanted.matcher(new String(bytes, StandardCharsets.ISO_8859_1));
                    if (found.find()) {
                        return start + found.start();
                    }
                }
            }
        }
        throw new IOException("process " + process.pid() + " does not hold " + expression);
    }
}
