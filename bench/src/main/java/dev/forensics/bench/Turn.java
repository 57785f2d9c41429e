package dev.forensics.bench;

import java.io.IOException;

/**
 * What a turn of work achieved and cost, or several turns together.
 *
 * @param p99Ms NaN if the client does not tell
 * @param laggingSeconds the part of its time in which the recorder caught up
 */
record Turn(
        double requests,
        double seconds,
        double p99Ms,
        double serverCpuSeconds,
        double recorderCpuSeconds,
        double laggingSeconds) {
    static Turn of(double requests, double perSecond, double p99Ms) {
        return new Turn(requests, requests / perSecond, p99Ms, 0, 0, 0);
    }

    /** One run of a command. */
    static Turn lasting(double seconds) {
        return new Turn(1, seconds, Double.NaN, 0, 0, 0);
    }

    /** From what the programs in bench/programs print. */
    static Turn parse(String output) throws IOException {
        return of(
                Workspace.numberAfter("requests: ", output),
                Workspace.numberAfter("rate: ", output),
                output.contains("p99: ") ? Workspace.numberAfter("p99: ", output) : Double.NaN);
    }

    /** For a client that counts in whole seconds. */
    static long wholeSeconds(double seconds) {
        return Math.max(1, Math.round(seconds));
    }

    /** Sums, so that a rare cost such as a checkpoint counts in its true share. The p99 is a geometric mean. */
    Turn plus(Turn other) {
        double share = other.requests / (requests + other.requests);
        return new Turn(
                requests + other.requests,
                seconds + other.seconds,
                Math.pow(p99Ms, 1 - share) * Math.pow(other.p99Ms, share),
                serverCpuSeconds + other.serverCpuSeconds,
                recorderCpuSeconds + other.recorderCpuSeconds,
                laggingSeconds + other.laggingSeconds);
    }

    double perSecond() {
        return requests / seconds;
    }

    double secondsEach() {
        return seconds / requests;
    }

    double serverMicrosecondsEach() {
        return 1e6 * serverCpuSeconds / requests;
    }

    double allMicrosecondsEach() {
        return 1e6 * (serverCpuSeconds + recorderCpuSeconds) / requests;
    }
}
