package dev.forensics.daemon.control;

import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.Peer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Runs control requests on a bounded number of threads. The administrator has threads apart, and no ordinary user can
 * take all of the others'. A request goes on when its client hangs up, so counting connections would bound nothing.
 */
final class RequestQueue {
    static final int ADMINISTRATOR_THREADS = 32;
    static final int ORDINARY_THREADS = 16;
    static final int THREADS_PER_USER = 4;

    private static final int ADMINISTRATOR_REQUESTS = 1024;
    private static final int ORDINARY_REQUESTS = 1024;
    private static final int REQUESTS_PER_USER = 64;

    private record Request(int owner, Runnable work) {}

    private final Lane administrator =
            new Lane(ADMINISTRATOR_THREADS, ADMINISTRATOR_THREADS, ADMINISTRATOR_REQUESTS, ADMINISTRATOR_REQUESTS);
    private final Lane ordinary = new Lane(ORDINARY_THREADS, THREADS_PER_USER, ORDINARY_REQUESTS, REQUESTS_PER_USER);

    /** False if too many are waiting. */
    boolean offer(Peer peer, Runnable work) {
        return (peer.isAdministrator() ? administrator : ordinary).offer(new Request(peer.asOwner(), work));
    }

    private static final class Lane {
        private final int threads;
        private final int threadsPerOwner;
        private final int places;
        private final int placesPerOwner;
        private final List<Request> waiting = new ArrayList<>();
        private final List<Request> running = new ArrayList<>();

        Lane(int threads, int threadsPerOwner, int places, int placesPerOwner) {
            this.threads = threads;
            this.threadsPerOwner = threadsPerOwner;
            this.places = places;
            this.placesPerOwner = placesPerOwner;
        }

        synchronized boolean offer(Request request) {
            if (waiting.size() >= places || countOf(request.owner, waiting) >= placesPerOwner) {
                return false;
            }
            waiting.add(request);
            takeNext().ifPresent(first -> Background.run(() -> serve(first)));
            return true;
        }

        private static long countOf(int owner, List<Request> requests) {
            return requests.stream().filter(request -> request.owner == owner).count();
        }

        private Optional<Request> takeNext() {
            Optional<Request> next = running.size() >= threads
                    ? Optional.empty()
                    : waiting.stream()
                            .filter(request -> countOf(request.owner, running) < threadsPerOwner)
                            .findFirst();
            next.ifPresent(request -> {
                waiting.remove(request);
                running.add(request);
            });
            return next;
        }

        private void serve(Request first) {
            for (Optional<Request> next = Optional.of(first); next.isPresent(); ) {
                Background.logFailureOf(next.get().work);
                synchronized (this) {
                    running.remove(next.get());
                    next = takeNext();
                }
            }
        }
    }
}
