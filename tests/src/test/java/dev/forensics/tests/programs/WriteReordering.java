package dev.forensics.tests.programs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Decides whether a replay printed what the program did. Replay prints writes in the order in which they began, and the
 * kernel may have taken two in the other order only if it had both at once.
 */
final class WriteReordering {
    private final List<OutputWrite> writes;
    private final List<String> texts = new ArrayList<>();
    private final BitSet taken = new BitSet();

    /** {@code replayed} has one character a byte, and the writes are in the order in which they began. */
    WriteReordering(List<OutputWrite> writes, String replayed) {
        this.writes = writes.stream().filter(write -> write.length() > 0).toList();
        assertThat(replayed.length())
                .as("bytes printed again")
                .isEqualTo(writes.stream().mapToInt(OutputWrite::length).sum());
        int at = 0;
        for (OutputWrite write : this.writes) {
            texts.add(replayed.substring(at, at + write.length()));
            at += write.length();
        }
    }

    /** Several writes may fit at one place, so it goes back on a choice that leads nowhere. */
    boolean canGive(String original) {
        Deque<Integer> choices = new ArrayDeque<>();
        Set<Object> deadEnds = new HashSet<>();
        taken.clear();
        for (int at = 0, from = 0; at < original.length() || choices.size() < writes.size(); ) {
            int next = deadEnds.contains(taken) ? -1 : nextFitting(original, at, from);
            if (next >= 0) {
                taken.set(next);
                choices.push(next);
                at += texts.get(next).length();
                from = 0;
            } else if (choices.isEmpty()) {
                return false;
            } else {
                deadEnds.add(taken.clone());
                int last = choices.pop();
                taken.clear(last);
                at -= texts.get(last).length();
                from = last + 1;
            }
        }
        return true;
    }

    private int nextFitting(String original, int at, int from) {
        for (int index = taken.nextClearBit(from); index < writes.size(); index = taken.nextClearBit(index + 1)) {
            if (original.startsWith(texts.get(index), at) && mayOvertake(index)) {
                return index;
            }
        }
        return -1;
    }

    private boolean mayOvertake(int index) {
        for (int earlier = taken.nextClearBit(0); earlier < index; earlier = taken.nextClearBit(earlier + 1)) {
            if (writes.get(earlier).endedBefore(writes.get(index))) {
                return false;
            }
        }
        return true;
    }
}
