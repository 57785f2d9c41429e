package dev.forensics.record.crash;

import dev.forensics.agent.Abi;
import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.elf.FrameTables;
import dev.forensics.linux.glibc.GlibcFiles;
import dev.forensics.linux.glibc.GlibcFunction;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Names the place where a process went wrong, in terms that are the same each time that it goes wrong there. */
public final class CrashSite {
    /** A frame without a name may yet be the runtime's, as in a stripped static program, so it counts for less. */
    private static final int FRAMES_WITHOUT_NAMES = 16;

    private static final int WEIGHT_OF_A_NAME = 4;
    private static final int MOST_THREADS = 256;
    private static final int LONGEST_PLACE = 200;

    private static final Pattern RUNTIME_FILE =
            Pattern.compile("lib(stdc\\+\\+|c\\+\\+(abi)?|gcc_s|unwind|(a|t|ub)san|std)[-.].*");

    /** As they are called where they are linked statically: the C and C++ libraries', Go's and Rust's. */
    private static final Pattern RUNTIME_FUNCTION = Pattern.compile("_[^ZR].*|runtime\\..*|rust_.*"
            + "|_Z(St|NSt|N10__cxxabiv1|N9__gnu_cxx).*|_(ZN|R.*Cs\\w+_)(3std|4core|5alloc|11panic_abort|7___rustc).*");

    private final AgentMemory agent;
    private final List<MapsEntry> code;
    private final Function<MapsEntry, Optional<ElfImage>> images;
    private final Map<MapsEntry, Optional<FrameTables>> known = new HashMap<>();

    public CrashSite(AgentMemory agent, List<MapsEntry> maps, Function<MapsEntry, Optional<ElfImage>> images) {
        this.agent = agent;
        this.code = maps.stream()
                .filter(entry -> entry.isExecutable() && entry.isFile())
                .toList();
        this.images = images;
    }

    /** The thread is the one that is taking its process down. A runtime may abort after its traceback, too. */
    List<String> describe(long threadBlock, boolean isExit, List<String> placesOfTraceback) {
        List<String> places = new ArrayList<>(placesOfTraceback);
        if (places.isEmpty() || !isExit) {
            places.addAll(ownPlaces(stackOfFirstFault(threadBlock, isExit).frames()));
        }
        places.replaceAll(place -> place.substring(Math.max(0, place.length() - LONGEST_PLACE)));
        return List.copyOf(places);
    }

    /** The end of the standard error. */
    String lastWords() {
        byte[] ring = agent.memory()
                .readBuffer(AgentMemory.LOCAL + Abi.LOCAL_AT_LAST_WORDS, Abi.LAST_WORDS_BYTES)
                .array();
        int oldest = Integer.remainderUnsigned(agent.local(Abi.LOCAL_AT_LAST_WORDS_END), ring.length);
        String text = new String(ring, StandardCharsets.ISO_8859_1);
        String inOrder = (text.substring(oldest) + text.substring(0, oldest)).replace("\0", "");
        return new String(inOrder.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8);
    }

    /** A handler that signals its own process may have any thread die for it. */
    private CrashStack stackOfFirstFault(long threadBlock, boolean isExit) {
        CrashStack own = stackOf(agent.thread(threadBlock));
        return own.isInFaultHandler() || isExit
                ? own
                : agent.threads().stream()
                        .limit(MOST_THREADS)
                        .map(this::stackOf)
                        .filter(CrashStack::isInFaultHandler)
                        .findFirst()
                        .orElse(own);
    }

    private CrashStack stackOf(ThreadImage thread) {
        return new CrashStack(agent.memory(), this::frameAt, thread.registers());
    }

    private Optional<CrashStack.Frame> frameAt(long address) {
        return code.stream()
                .filter(entry -> entry.contains(address))
                .findFirst()
                .flatMap(entry -> known.computeIfAbsent(
                                entry, file -> images.apply(file).map(FrameTables::new))
                        .map(tables -> new CrashStack.Frame(
                                entry.name().substring(entry.name().lastIndexOf('/') + 1),
                                tables,
                                address - entry.start() + entry.offset())));
    }

    private static List<String> ownPlaces(List<CrashStack.Frame> frames) {
        List<String> places = new ArrayList<>();
        int weight = 0;
        // How deep a recursion had gone is no part of a bug.
        for (CrashStack.Frame frame : new LinkedHashSet<>(frames)) {
            if (weight < FRAMES_WITHOUT_NAMES && !isRuntimeFile(frame.file())) {
                Optional<String> name = frame.tables().functionNameAt(frame.offset());
                if (name.filter(RUNTIME_FUNCTION.asMatchPredicate().or(GlibcFunction::isOnWayOut))
                        .isEmpty()) {
                    places.add(placeOf(frame));
                    weight += name.isPresent() ? WEIGHT_OF_A_NAME : 1;
                }
            }
        }
        return places.isEmpty()
                ? frames.stream()
                        .limit(FRAMES_WITHOUT_NAMES)
                        .map(CrashSite::placeOf)
                        .toList()
                : places;
    }

    private static boolean isRuntimeFile(String name) {
        return GlibcFiles.isLibrary(name)
                || GlibcFiles.mayBeLoader(name)
                || RUNTIME_FILE.matcher(name).matches();
    }

    private static String placeOf(CrashStack.Frame frame) {
        return frame.file() + "+0x" + Long.toHexString(frame.offset());
    }
}
