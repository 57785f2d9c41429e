package dev.forensics.cli.output;

import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.TimeUnit;

/** One line on a terminal's stderr that says what is going on and for how long. It appears once the work has taken a second. */
public final class Progress implements AutoCloseable {
    private static final String ERASE_LINE = "\r\033[K";

    private final long startedNs = System.nanoTime();
    private final Timer timer = new Timer("progress", true);
    private String activity = "";
    private boolean isDrawn;

    public Progress(boolean isWanted) {
        if (isWanted && Terminal.isTerminal(Terminal.STDERR)) {
            timer.schedule(
                    new TimerTask() {
                        @Override
                        public void run() {
                            draw();
                        }
                    },
                    1000,
                    250);
        }
    }

    public synchronized void show(String changed) {
        activity = changed;
    }

    private synchronized void draw() {
        if (!activity.isEmpty()) {
            System.err.print(ERASE_LINE + activity + "... "
                    + TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startedNs) + " s\r");
            System.err.flush();
            isDrawn = true;
        }
    }

    @Override
    public synchronized void close() {
        timer.cancel();
        activity = "";
        if (isDrawn) {
            System.err.print(ERASE_LINE);
            System.err.flush();
        }
    }
}
