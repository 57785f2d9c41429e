package dev.forensics.report.language.hotspot;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/** A method's instructions as HotSpot keeps them: it replaces some with faster ones of its own, from 203 on. */
final class Bytecodes {
    static final int ARETURN = 176;
    static final int INVOKESPECIAL = 183;
    static final int ATHROW = 191;

    private static final int ALOAD = 25;
    private static final int ALOAD_0 = 42;
    private static final int ISTORE = 54;
    private static final int ISTORE_0 = 59;
    private static final int IINC = 132;
    private static final int IFEQ = 153;
    private static final int GOTO = 167;
    private static final int JSR = 168;
    private static final int RET = 169;
    private static final int TABLESWITCH = 170;
    private static final int LOOKUPSWITCH = 171;
    private static final int RETURN = 177;
    private static final int INVOKEVIRTUAL = 182;
    private static final int INVOKEDYNAMIC = 186;
    private static final int CHECKCAST = 192;
    private static final int WIDE = 196;
    private static final int IFNULL = 198;
    private static final int IFNONNULL = 199;
    private static final int GOTO_W = 200;
    private static final int FAST_INVOKEVFINAL = 227;
    private static final int FAST_LINEARSWITCH = 228;
    private static final int FAST_BINARYSWITCH = 229;
    private static final int RETURN_REGISTER_FINALIZER = 232;
    private static final int INVOKEHANDLE = 233;

    /** The types in the order of their store instructions. */
    private static final String STORED = "IJFDL";

    /** By opcode, twenty to a row. HotSpot's pairs count as their first half, since the second is still there. */
    private static final String LENGTHS = "11111111111111112323"
            + "32222211111111111111"
            + "11111111111111222221"
            + "11111111111111111111"
            + "11111111111111111111"
            + "11111111111111111111"
            + "11111111111131111111"
            + "11111111111113333333"
            + "33333333320011111133"
            + "33333553231133110433"
            + "55133333333333333333"
            + "111122230023133312";

    /** {@code type} is one letter of a descriptor. */
    record Store(int slot, char type) {}

    private final byte[] code;

    Bytecodes(byte[] code) {
        this.code = code;
    }

    int size() {
        return code.length;
    }

    /** Zero outside the method. */
    int at(int bci) {
        return bci >= 0 && bci < code.length ? code[bci] & 0xFF : 0;
    }

    private int unsignedShort(int bci) {
        return (at(bci) << Byte.SIZE) | at(bci + 1);
    }

    private int integer(int bci) {
        return (unsignedShort(bci) << Short.SIZE) | unsignedShort(bci + Short.BYTES);
    }

    /** Of an instruction of fixed length, or a wide one. */
    private int after(int bci) {
        int opcode = at(bci);
        if (opcode == WIDE) {
            return bci + (at(bci + 1) == IINC ? 6 : 4);
        }
        return bci + (opcode < LENGTHS.length() ? Math.max(1, LENGTHS.charAt(opcode) - '0') : 1);
    }

    /** The instruction that takes a call's result, apart from a cast. */
    int consumerOf(int call) {
        int next = after(call);
        return at(next) == CHECKCAST ? after(next) : next;
    }

    boolean isCall(int bci) {
        int opcode = at(bci);
        return (opcode >= INVOKEVIRTUAL && opcode <= INVOKEDYNAMIC)
                || opcode == FAST_INVOKEVFINAL
                || opcode == INVOKEHANDLE;
    }

    /** Whether every way from the method's start to an instruction throws, and one leads there from a handler. */
    boolean isInHandler(int handler, int bci) {
        return bci >= 0 && reachableFrom(handler).get(bci) && !reachableFrom(0).get(bci);
    }

    private BitSet reachableFrom(int start) {
        BitSet reached = new BitSet();
        Deque<Integer> pending = new ArrayDeque<>(List.of(start));
        while (!pending.isEmpty()) {
            int bci = pending.pop();
            if (bci >= 0 && bci < code.length && !reached.get(bci)) {
                reached.set(bci);
                pending.addAll(successors(bci));
            }
        }
        return reached;
    }

    /** Where it goes on unless it throws. */
    List<Integer> successors(int bci) {
        int opcode = at(bci);
        int branch = bci + (short) unsignedShort(bci + 1);
        if (opcode == TABLESWITCH
                || opcode == LOOKUPSWITCH
                || opcode == FAST_LINEARSWITCH
                || opcode == FAST_BINARYSWITCH) {
            return cases(bci);
        } else if ((opcode >= RET && opcode <= RETURN) || opcode == ATHROW || opcode == RETURN_REGISTER_FINALIZER) {
            return List.of();
        } else if (opcode == GOTO || opcode == GOTO_W) {
            return List.of(opcode == GOTO ? branch : bci + integer(bci + 1));
        }
        return (opcode >= IFEQ && opcode <= JSR) || opcode == IFNULL || opcode == IFNONNULL
                ? List.of(after(bci), branch)
                : List.of(after(bci));
    }

    private List<Integer> cases(int bci) {
        int table = (bci + Integer.BYTES) & -Integer.BYTES;
        boolean isDense = at(bci) == TABLESWITCH;
        int count = isDense ? integer(table + 8) - integer(table + 4) + 1 : integer(table + 4);
        List<Integer> targets = new ArrayList<>(List.of(bci + integer(table)));
        for (int entry = table + 12; targets.size() <= count && entry < code.length; entry += isDense ? 4 : 8) {
            targets.add(bci + integer(entry));
        }
        return targets;
    }

    Optional<Store> store(int bci) {
        boolean isWide = at(bci) == WIDE;
        int opcode = at(isWide ? bci + 1 : bci);
        if (opcode >= ISTORE && opcode < ISTORE_0) {
            return Optional.of(
                    new Store(isWide ? unsignedShort(bci + 2) : at(bci + 1), STORED.charAt(opcode - ISTORE)));
        }
        int shortForm = opcode - ISTORE_0;
        return shortForm >= 0 && shortForm < 4 * STORED.length()
                ? Optional.of(new Store(shortForm % 4, STORED.charAt(shortForm / 4)))
                : Optional.empty();
    }

    /** The slot from which an instruction loads a reference, or -1. */
    int loadedReference(int bci) {
        int opcode = at(bci);
        return opcode == ALOAD ? at(bci + 1) : opcode > ALOAD_0 && opcode < ALOAD_0 + 4 ? opcode - ALOAD_0 : -1;
    }
}
