package dev.forensics.bench;

import java.io.IOException;
import java.util.List;

/**
 * A native server against one under a wrapper. A process is a little faster or slower for life, by where its memory
 * happens to lie, so each batch gets new ones, unless they take too long to warm up.
 *
 * @param lastRequests all that the last server under the wrapper has answered
 */
record ServerMatch(Comparison comparison, double lastRequests, double wrapperPeakMebibytes) {
    /**
     * A batch is a little longer than this interval, so it has one checkpoint. That counts if it falls in a turn of the
     * recorded server, as half of them do. So there is one for each ten seconds of load.
     */
    static final String CHECKPOINTS = "--checkpoint-interval 10s";

    private static final double BATCH_SECONDS = 10;
    private static final int LEAST_BATCHES = 3;
    private static final double SLOW_WARM_UP_SECONDS = 2;

    /** The wrapper is the recorder, or empty. It leaves the incident of the last batch. */
    static ServerMatch play(Workspace workspace, Workload workload, List<String> wrapper, double seconds)
            throws IOException, InterruptedException {
        int batches = Math.max(LEAST_BATCHES, (int) (seconds / BATCH_SECONDS));
        int starts =
                workload.warmUpSeconds() < SLOW_WARM_UP_SECONDS && seconds >= batches * BATCH_SECONDS ? batches : 1;
        Comparison comparison = new Comparison();
        double requests = 0;
        double peakMebibytes = 0;
        for (int start = 0; start < starts; start++) {
            try (ServerSide plain = new ServerSide(workspace, workload, List.of());
                    ServerSide other = new ServerSide(workspace, workload, wrapper)) {
                plain.warmUp();
                other.warmUp();
                for (int batch = 0; batch < batches / starts; batch++) {
                    comparison.addBatch(plain, other, seconds / batches);
                }
                requests = other.requests();
                peakMebibytes = other.server.wrapperMebibytes("VmHWM");
            }
            if (!wrapper.isEmpty()) {
                workspace.requireExact();
            }
        }
        return new ServerMatch(comparison, requests, peakMebibytes);
    }
}
