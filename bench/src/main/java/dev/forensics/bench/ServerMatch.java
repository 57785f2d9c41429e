package dev.forensics.bench;

import java.io.IOException;
import java.util.List;

/**
 * A native server against one under a wrapper. A process is a little faster or slower for life, by where its memory
 * happens to lie, so each batch gets new servers, unless they take too long to warm up. The recorder stays.
 *
 * @param requests all that the servers under the wrapper have answered
 */
record ServerMatch(PairedTurns comparison, double requests, double wrapperPeakMebibytes) {
    /**
     * A checkpoint counts if it falls in a turn of the recorded server, as half of them do. So there is one for each ten
     * seconds of load.
     */
    static final String CHECKPOINTS = "--checkpoint-interval 10s";

    /** A server that warms up for so long is not started again. */
    static final double SLOW_WARM_UP_SECONDS = 2;

    private static final double BATCH_SECONDS = 5;
    private static final int LEAST_BATCHES = 3;

    /** The wrapper is the recorder, or empty. */
    static ServerMatch play(Workspace workspace, Workload workload, List<String> wrapper, double seconds)
            throws IOException, InterruptedException {
        return play(workspace, workload, workload, wrapper, seconds);
    }

    static ServerMatch play(
            Workspace workspace, Workload workload, Workload variant, List<String> wrapper, double seconds)
            throws IOException, InterruptedException {
        int batches = Math.max(LEAST_BATCHES, (int) (seconds / BATCH_SECONDS));
        boolean restarts = workload.warmUpSeconds() < SLOW_WARM_UP_SECONDS && seconds >= batches * BATCH_SECONDS;
        try (ServerSide plain = new ServerSide(workspace, workload, List.of());
                ServerSide other = new ServerSide(workspace, variant, wrapper)) {
            PairedTurns comparison = new PairedTurns();
            for (int batch = 0; batch < batches; batch++) {
                for (ServerSide side : List.of(plain, other)) {
                    if (batch == 0) {
                        side.warmUp();
                    } else if (restarts) {
                        side.restart();
                    }
                }
                comparison.addBatch(plain, other, seconds / batches);
            }
            return new ServerMatch(comparison, other.requests(), other.server.wrapperMebibytes("VmHWM"));
        }
    }
}
