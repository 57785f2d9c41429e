package dev.forensics.report.language.go;

import java.util.List;

/** A goroutine at one moment, with its stack and what it is parked on. */
record Goroutine(long address, long id, List<GoFrame> frames, List<GoFrame.Compiled> compiled, List<GoBlocking> waits) {

    static List<Goroutine> all(GoScheduler scheduler) {
        return scheduler.goroutines().stream()
                .map(address -> {
                    List<GoFrame> frames = GoWalk.ofGoroutine(scheduler, address);
                    List<GoFrame.Compiled> compiled = GoFrame.compiled(frames);
                    return new Goroutine(
                            address,
                            scheduler.id(address),
                            frames,
                            compiled,
                            GoBlocking.of(scheduler, address, compiled));
                })
                .toList();
    }
}
