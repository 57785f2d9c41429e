package dev.forensics.linux.proc;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Descriptor;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.StringTokenizer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Small files under /proc. A process may vanish at any time, and then they are all empty. */
public final class ProcFiles {
    private ProcFiles() {}

    public static byte[] bytes(int pid, String name) {
        return read("/proc/" + pid + "/" + name);
    }

    /** A file under /proc/sys/kernel. */
    public static String kernelSetting(String name) {
        return new String(read("/proc/sys/kernel/" + name), StandardCharsets.UTF_8).strip();
    }

    /** What could be allocated without swapping, or zero. */
    public static long availableMemoryBytes() {
        return new String(read("/proc/meminfo"), StandardCharsets.UTF_8)
                .lines()
                .filter(line -> line.startsWith("MemAvailable:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
                .sum();
    }

    private static byte[] read(String path) {
        return Descriptor.open(path, Descriptor.READ_ONLY)
                .map(file -> {
                    try (file) {
                        return file.readAll();
                    }
                })
                .orElse(new byte[0]);
    }

    public static String text(int pid, String name) {
        return new String(bytes(pid, name), StandardCharsets.UTF_8);
    }

    public static String link(int pid, String name) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/" + pid + "/" + name)).toString();
        } catch (IOException gone) {
            return "";
        }
    }

    /** The words after "key:" in a file such as status. */
    public static List<String> field(int pid, String name, String key) {
        return wordsAfter(key + ":", text(pid, name));
    }

    /** The rest of the first line that starts so, or nothing. Each exec reads several, so it uses no pattern. */
    static List<String> wordsAfter(String start, String text) {
        int line = text.startsWith(start) ? 0 : text.indexOf("\n" + start) + 1;
        if (!text.startsWith(start, line)) {
            return List.of();
        }
        int end = text.indexOf('\n', line);
        StringTokenizer rest =
                new StringTokenizer(text.substring(line + start.length(), end < 0 ? text.length() : end));
        List<String> words = new ArrayList<>();
        while (rest.hasMoreTokens()) {
            words.add(rest.nextToken());
        }
        return words;
    }

    /** The last number of a field of status, or zero. For NSpid that is the id as the task sees it. */
    public static int statusNumber(int pid, String key) {
        List<String> words = field(pid, "status", key);
        return words.isEmpty() ? 0 : Integer.parseInt(words.get(words.size() - 1));
    }

    /** True from before any of its threads begins to die of SIGKILL. */
    public static boolean isBeingKilled(int pid) {
        String status = text(pid, "status");
        return Stream.of("ShdPnd:", "SigPnd:")
                .flatMap(key -> wordsAfter(key, status).stream())
                .anyMatch(mask -> (Long.parseUnsignedLong(mask, 16) >>> (Signals.SIGKILL - 1) & 1) != 0);
    }

    /** A size in status, such as VmSize, or zero. */
    public static long statusBytes(int pid, String key) {
        List<String> words = field(pid, "status", key);
        return words.isEmpty() ? 0 : Long.parseLong(words.get(0)) * 1024;
    }

    /** The arguments, decoded as UTF-8, without the zeros that pad a title which the program has set. */
    public static List<String> commandLine(int pid) {
        String text = text(pid, "cmdline");
        return splitAtZeros(text.endsWith("\0\0\0") ? text.replaceFirst("(?<!\0)\0{3,}+$", "") : text);
    }

    public static List<String> splitAtZeros(String text) {
        List<String> parts = List.of(text.split("\0", -1));
        return text.isEmpty() || text.endsWith("\0") ? parts.subList(0, parts.size() - 1) : parts;
    }

    /** What the kernel told the program at its exec: keys and values in turn. */
    public static List<Long> auxiliaryVector(int pid) {
        LongBuffer words = ByteBuffer.wrap(bytes(pid, "auxv"))
                .order(ByteOrder.nativeOrder())
                .asLongBuffer();
        return IntStream.range(0, words.limit()).mapToObj(words::get).toList();
    }

    public static List<Integer> threads(int pid) {
        return numbersIn("/proc/" + pid + "/task");
    }

    public static List<Integer> descriptors(int pid) {
        return numbersIn("/proc/" + pid + "/fd");
    }

    public static List<Integer> allProcesses() {
        return numbersIn("/proc");
    }

    /** The one that was given out last, to a process or a thread. */
    public static int lastPid() {
        String load = new String(read("/proc/loadavg"), StandardCharsets.UTF_8).strip();
        String last = load.substring(load.lastIndexOf(' ') + 1);
        return last.isEmpty() ? Integer.MAX_VALUE : Integer.parseInt(last);
    }

    /** Those whose pids were given out last. The numbers wrap around. */
    public static List<Integer> newestProcesses(int count) {
        List<Integer> all = allProcesses();
        int found = Collections.binarySearch(all, lastPid());
        int newest = found >= 0 ? found : -found - 2;
        return IntStream.range(0, Math.min(count, all.size()))
                .mapToObj(back -> all.get(Math.floorMod(newest - back, all.size())))
                .toList();
    }

    private static List<Integer> numbersIn(String directory) {
        String[] names = new File(directory).list();
        return names == null
                ? List.of()
                : Arrays.stream(names)
                        .filter(name -> Character.isDigit(name.charAt(0)))
                        .map(Integer::valueOf)
                        .sorted()
                        .toList();
    }
}
