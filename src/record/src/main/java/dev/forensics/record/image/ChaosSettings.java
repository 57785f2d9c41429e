package dev.forensics.record.image;

import dev.forensics.agent.Abi;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;

/**
 * How unfair one run is (see chaos.c). No setting suits every race: a short program needs many holds, and a long one
 * few. So each seed picks its own, from ranges that span the orders of magnitude.
 */
final class ChaosSettings {
    private static final int[] EVENT_ODDS = {2, 4, 8, 32};
    private static final int[] PROGRAM_ODDS = {4, 8, 8, 16, 16, 32, 64, 256};
    private static final int[] LIBRARY_ODDS = {0, 0, 0, 256, 2048};
    private static final int[] BURST_STEPS = {1 << 10, 1 << 12, 1 << 12, 1 << 14, 1 << 16};
    private static final int[] LONGEST_HOLD_MS = {16, 64, 256, 1024};
    private static final long MILLISECOND_NS = 1_000_000;

    private ChaosSettings() {}

    static void write(ByteBuffer settings, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        int at = Abi.SETTINGS_AT_CHAOS;
        settings.putInt(at + Abi.CHAOS_SETTINGS_AT_IS_ON, 1)
                .putLong(at + Abi.CHAOS_SETTINGS_AT_SEED, random.nextLong())
                .putInt(at + Abi.CHAOS_SETTINGS_AT_EVENT_ODDS, pick(random, EVENT_ODDS))
                .putInt(at + Abi.CHAOS_SETTINGS_AT_PROGRAM_ODDS, pick(random, PROGRAM_ODDS))
                .putInt(at + Abi.CHAOS_SETTINGS_AT_LIBRARY_ODDS, pick(random, LIBRARY_ODDS))
                .putInt(at + Abi.CHAOS_SETTINGS_AT_BURST_STEPS, pick(random, BURST_STEPS))
                .putLong(at + Abi.CHAOS_SETTINGS_AT_LONGEST_HOLD_NS, pick(random, LONGEST_HOLD_MS) * MILLISECOND_NS);
    }

    private static int pick(SplittableRandom random, int[] choices) {
        return choices[random.nextInt(choices.length)];
    }
}
