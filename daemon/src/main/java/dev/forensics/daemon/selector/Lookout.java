package dev.forensics.daemon.selector;

import dev.forensics.linux.sys.Inotify;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * How a selector's new processes show. It holds until a place gets an entry, is unlinked or goes.
 *
 * @param programs the paths whose exec is of interest, in any mount namespace
 * @param suspects the few pids that are worth asking the selector about after a change to one of the places
 */
public record Lookout(List<Place> places, Set<String> programs, Supplier<List<Integer>> suspects) {
    /** {@code mask} has inotify's events, and {@code names} chooses among the entries of a directory. */
    public record Place(Path path, int mask, Predicate<String> names) {
        static Place itself(Path path, int mask) {
            return new Place(path, mask, String::isEmpty);
        }
    }

    /**
     * Where the path can come to mean another file. A directory may be very busy, so its new entries are only watched
     * where the next part is missing or a link. A part that exists reports its own removal.
     */
    private static List<Place> wayTo(Path path) {
        List<Place> places = new ArrayList<>();
        Path directory = Path.of("/");
        for (Path part : path) {
            Path next = directory.resolve(part);
            boolean isMissing = !Files.exists(next);
            // The removal of a directory that is in use shows only in its parent.
            boolean isLastDirectory = next.equals(path) && !Files.isRegularFile(next, LinkOption.NOFOLLOW_LINKS);
            places.add(
                    isMissing || isLastDirectory || Files.isSymbolicLink(next)
                            ? new Place(directory, Inotify.GOT_ENTRY, part.toString()::equals)
                            : Place.itself(directory, Inotify.GONE));
            if (isMissing) {
                break;
            }
            directory = next;
        }
        return places;
    }

    static List<Place> placesOfFile(Path file, int mask) {
        List<Place> places = wayTo(file);
        if (Files.isRegularFile(file)) {
            places.add(Place.itself(file, mask | Inotify.RELINKED));
        }
        return places;
    }
}
