package dev.forensics.report.language.hotspot;

import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.language.LanguageWait;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Lists the virtual threads, from the sets in which the JDK keeps them for its own thread dumps. */
final class VirtualThreads {
    /** More than a report lists, so that it can tell that some are left out. */
    private static final int MOST = 2 * LanguageTask.MOST_LISTED;

    private VirtualThreads() {}

    static List<LanguageTask> of(Jvm jvm, RuntimeReader.Detail detail) {
        if (!jvm.is21() || !jvm.isHeapReadable()) {
            return List.of();
        }
        Stream<JavaObject> running =
                VmThread.all(jvm).stream().flatMap(carrier -> jvm.objectOfHandle(carrier.field("_vthread")).stream());
        Set<Long> seen = new HashSet<>();
        return Stream.concat(running, sets(jvm).flatMap(VirtualThreads::members))
                .filter(thread -> thread.isA("java/lang/VirtualThread") && seen.add(thread.address()))
                .limit(MOST)
                .sorted(Comparator.comparingLong(thread -> thread.number("tid")))
                .map(thread -> task(thread, detail))
                .filter(task -> !task.stack().isEmpty())
                .toList();
    }

    private static Stream<JavaObject> sets(Jvm jvm) {
        LoadedClass object = jvm.wellKnown("Object");
        Stream<JavaObject> ofExecutors = object
                .directSubclass("jdk/internal/vm/ThreadContainers")
                .flatMap(containers -> containers.staticObject("CONTAINER_REGISTRY"))
                .stream()
                .flatMap(VirtualThreads::members)
                .flatMap(reference -> reference.object("referent").stream())
                .flatMap(
                        container -> container.object("threads").or(() -> container.object("virtualThreads")).stream());
        Optional<JavaObject> others = object.directSubclass("jdk/internal/vm/StackableScope")
                .flatMap(scope -> scope.directSubclass("jdk/internal/vm/ThreadContainer"))
                .flatMap(container -> container.directSubclass("jdk/internal/vm/ThreadContainers$RootContainer"))
                .flatMap(root -> root.directSubclass(root.internalName() + "$TrackingRootContainer"))
                .flatMap(root -> root.staticObject("VTHREADS"));
        return Stream.concat(ofExecutors, others.stream());
    }

    private static Stream<JavaObject> members(JavaObject set) {
        return set.object("map").stream()
                .flatMap(map -> map.nodes(MOST).stream())
                .flatMap(node -> node.object("key").stream());
    }

    private static LanguageTask task(JavaObject thread, RuntimeReader.Detail detail) {
        Jvm jvm = thread.jvm();
        String name = JavaWaits.nameOf(thread);
        VmThread carrier = JavaWaits.runnerOf(thread).orElse(null);
        ThreadImage image = carrier == null ? null : carrier.image().orElse(null);
        if (carrier != null && image != null) {
            List<StackEntry> entries = FrameWalker.walk(carrier, image, FrameWalker.DEEPEST);
            return new LanguageTask(
                    Jvm.LANGUAGE, name, image.tid(), null, StackEntry.describe(jvm.view, entries, detail));
        }
        List<StackEntry> frozen =
                thread.ownObject("cont").map(Continuations::frozen).orElse(List.of());
        String waitsFor =
                JavaWaits.parked(thread, 0).map(LanguageWait::waitsFor).orElse(null);
        return new LanguageTask(Jvm.LANGUAGE, name, null, waitsFor, StackEntry.describe(jvm.view, frozen, detail));
    }
}
