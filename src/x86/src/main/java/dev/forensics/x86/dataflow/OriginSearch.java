package dev.forensics.x86.dataflow;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.x86.cpu.CallingConvention;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.dataflow.Formula.Operand;
import dev.forensics.x86.dataflow.Formula.Term;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Infers where a value came from, with no recording of the path that the thread took.
 *
 * <p>It goes back through the code on every path at once, to the instructions that may have written the register last, and
 * on through copies, sums and slots of the frame. At a function's entry it goes on in the caller. Registers that have not
 * changed since give a load's address, and others are worked out in the same way. A load counts only if the final memory
 * still has the value there, and an answer only if the other paths agree with it or cannot have produced the value.
 */
public final class OriginSearch {
    private static final int MOST_STEPS = 200_000;
    private static final int STEPS_OF_A_SEARCH = 50;
    private static final int MOST_NESTING = 60;

    /** Just before an instruction of the call that is {@code depth} frames up. */
    private record Point(int depth, long pc, EarlierState state) {}

    /** {@code isCertain} is false if the caller's target is not known, so that a tail call may lie in between. */
    private record Activation(FlowGraph graph, Optional<Instruction> call, boolean isCertain) {}

    /** A last write: what it may have written, or nothing if that is not understood. */
    private record Write(Point point, List<Formula> formulas, boolean isCall) {}

    private record Writes(List<Write> all, boolean mayBeDisturbed) {}

    private final StillThread thread;
    private final Registers registers;
    private final List<CallerFrame> callers;
    private final boolean isRare;
    private final Map<Integer, Optional<Activation>> activations = new HashMap<>();
    private final Set<List<Object>> pending = new HashSet<>();
    private int stepsLeft = MOST_STEPS;

    private OriginSearch(StillThread thread, Registers registers, boolean isRare) {
        this.thread = thread;
        this.registers = registers;
        this.callers = thread.callers();
        this.isRare = isRare;
    }

    /**
     * For a register, before the instruction at the registers' pc.
     *
     * @param isRare whether the value is one that memory would not hold by chance, so that a match outweighs a path about
     *     which nothing is known
     */
    public static ValueOrigin of(
            StillThread thread, Registers registers, ValueLocation.InRegister place, boolean isRare) {
        if (!Register.isGPR(place.register())) {
            return ValueOrigin.UNKNOWN;
        }
        OriginSearch search = new OriginSearch(thread, registers, isRare);
        Point start = new Point(0, registers.pc(), EarlierState.of(registers));
        return search.choose(search.origins(start, new Operand.General(place), place.valueIn(registers)));
    }

    /** For a thread that stands where a call has just led: its registers before that call, if the stack shows one. */
    public static Optional<Registers> beforeCall(StillThread thread, Registers registers) {
        ValueLocation.InMemory top =
                new ValueLocation.InMemory(CallingConvention.returnAddressAt(registers), Long.BYTES);
        return read(thread, top)
                .flatMap(returnAddress -> FlowGraph.callBefore(thread, returnAddress))
                .map(call -> registers.copy().setPc(call.getIP()).setStackPointer(top.address() + Long.BYTES));
    }

    private static Optional<Long> read(StillThread thread, ValueLocation.InMemory place) {
        byte[] bytes = thread.read(place.address(), place.size());
        return bytes.length == place.size() && bytes.length <= Long.BYTES
                ? Optional.of(ProcessMemory.littleEndian(Long.BYTES).put(bytes).getLong(0))
                : Optional.empty();
    }

    private ValueOrigin choose(List<ValueOrigin> candidates) {
        if (candidates.stream().map(OriginSearch::identity).distinct().count() == 1) {
            return candidates.get(0);
        }
        List<ValueOrigin> loads =
                candidates.stream().filter(ValueOrigin.Loaded.class::isInstance).toList();
        boolean isAlone = loads.stream().map(OriginSearch::identity).distinct().count() == 1;
        return isAlone && isRare ? loads.get(0) : ValueOrigin.UNKNOWN;
    }

    private static Object identity(ValueOrigin origin) {
        return origin instanceof ValueOrigin.Loaded load ? load.place() : origin;
    }

    /** A question that comes up again while it is being answered belongs to a loop, whose earlier rounds are lost. */
    private <T> T once(List<Object> question, T unknown, Supplier<T> answer) {
        if (stepsLeft <= 0 || pending.size() > MOST_NESTING || !pending.add(question)) {
            return unknown;
        }
        T result = answer.get();
        pending.remove(question);
        return result;
    }

    /** One for each way in which the operand can have got the value. */
    private List<ValueOrigin> origins(Point point, Operand operand, long value) {
        return once(List.of("origin", point.depth, point.pc, operand), List.of(ValueOrigin.UNKNOWN), () -> {
            if (operand instanceof Operand.General general) {
                return origins(writes(point, general.place()), value, general.size());
            }
            return List.of(operand instanceof Operand.Memory memory ? load(point, memory, value) : ValueOrigin.UNKNOWN);
        });
    }

    private List<ValueOrigin> origins(Writes writes, long value, int size) {
        List<ValueOrigin> origins = new ArrayList<>();
        for (Write write : writes.all) {
            if (write.isCall) {
                origins.add(new ValueOrigin.Returned(value, write.point.state.at(write.point.pc)));
            } else if (write.formulas.isEmpty()) {
                origins.add(ValueOrigin.UNKNOWN);
            }
            for (Formula formula : write.formulas) {
                if (Formula.cut(value, formula.size()) == value) {
                    origins.addAll(origins(write.point, formula.sized(Math.min(size, formula.size())), value));
                }
            }
        }
        return origins;
    }

    /** Empty if the formula cannot have given the value. */
    private List<ValueOrigin> origins(Point point, Formula formula, long value) {
        List<Term> terms = formula.terms();
        if (terms.isEmpty()) {
            return formula.cut(formula.constant()) == value
                    ? List.of(new ValueOrigin.Constant(value, point.state.at(point.pc)))
                    : List.of();
        }
        Optional<List<Long>> values = solve(point, formula, value);
        if (values.isEmpty()) {
            return List.of(ValueOrigin.UNKNOWN);
        }
        // In a sum of a valid pointer and a number, the number is what is wrong.
        List<Integer> suspects = new ArrayList<>();
        for (int index = 0; index < terms.size(); index++) {
            if (terms.size() == 1 || !thread.isMapped(values.get().get(index))) {
                suspects.add(index);
            }
        }
        if (suspects.size() != 1) {
            return List.of(ValueOrigin.UNKNOWN);
        }
        Operand suspect = terms.get(suspects.get(0)).operand();
        return origins(point, narrowed(suspect, formula.size()), values.get().get(suspects.get(0)));
    }

    private static Operand narrowed(Operand operand, int size) {
        if (operand instanceof Operand.General general) {
            return new Operand.General(
                    (ValueLocation.InRegister) general.place().part(0, size));
        }
        return operand instanceof Operand.Memory memory
                ? new Operand.Memory(memory.address(), Math.min(size, memory.size()))
                : operand;
    }

    /** The operands' values, if all but one are known and the result gives that one. */
    private Optional<List<Long>> solve(Point point, Formula formula, long value) {
        List<Term> terms = formula.terms();
        List<Optional<Long>> known = terms.stream()
                .map(term -> terms.size() == 1 && term.factor() == 1
                        ? Optional.<Long>empty()
                        : valueOf(point, narrowed(term.operand(), formula.size())))
                .toList();
        if (known.stream().filter(Optional::isEmpty).count() > 1) {
            return Optional.empty();
        }
        long rest = value - formula.constant();
        for (int index = 0; index < terms.size(); index++) {
            rest -= known.get(index).map(terms.get(index)::contribution).orElse(0L);
        }
        List<Long> values = new ArrayList<>();
        for (int index = 0; index < terms.size(); index++) {
            Term term = terms.get(index);
            if (known.get(index).isPresent()) {
                values.add(known.get(index).get());
            } else if (Math.abs(term.factor()) == 1) {
                values.add(formula.cut(
                        Formula.cut(rest * term.factor(), term.operand().size())));
                rest -= term.contribution(values.get(index));
            } else {
                return Optional.empty();
            }
        }
        return formula.cut(rest) == 0 ? Optional.of(values) : Optional.empty();
    }

    private ValueOrigin load(Point point, Operand.Memory memory, long value) {
        ValueLocation.InMemory place = placeOf(point, memory).orElse(null);
        if (place == null) {
            return ValueOrigin.UNKNOWN;
        } else if (isSlot(point, memory, place)) {
            Writes writes = writes(point, place);
            ValueOrigin earlier = choose(origins(writes, value, place.size()));
            boolean isAnswer = !(earlier instanceof ValueOrigin.Unknown || earlier instanceof ValueOrigin.Unconfirmed);
            if (isAnswer && (!writes.mayBeDisturbed || (isRare && earlier instanceof ValueOrigin.Loaded))) {
                return earlier;
            }
        }
        return !point.state.isOverwritten(place) && read(thread, place).equals(Optional.of(value))
                ? new ValueOrigin.Loaded(place, value, point.state.at(point.pc))
                : new ValueOrigin.Unconfirmed(place);
    }

    private Optional<ValueLocation.InMemory> placeOf(Point point, Operand.Memory memory) {
        return valueOf(point, memory.address()).map(address -> new ValueLocation.InMemory(address, memory.size()));
    }

    private boolean isSlot(Point point, Operand.Memory memory, ValueLocation.InMemory place) {
        return memory.address().usesFrame()
                && memory.address().terms().size() == 1
                && point.depth < callers.size()
                && place.address() < callers.get(point.depth).stackPointer()
                && place.address() >= registers.stackPointer() - CallingConvention.RED_ZONE_BYTES;
    }

    private Optional<Long> valueOf(Point point, Formula formula) {
        Optional<Long> sum = Optional.of(formula.constant());
        for (Term term : formula.terms()) {
            sum = sum.flatMap(part -> valueOf(point, term.operand()).map(value -> part + term.contribution(value)));
        }
        return sum.map(formula::cut);
    }

    private Optional<Long> valueOf(Point point, Operand operand) {
        return point.state
                .valueOf(operand)
                .or(() -> once(List.of("value", point.depth, point.pc, operand), Optional.empty(), () -> {
                    if (operand instanceof Operand.General general) {
                        return agreedValue(writes(point, general.place())).map(general.place()::cut);
                    }
                    return placeOf(point, (Operand.Memory) operand)
                            .filter(place -> !point.state.isOverwritten(place))
                            .flatMap(place -> read(thread, place));
                }));
    }

    private Optional<Long> agreedValue(Writes writes) {
        Set<Optional<Long>> values = new HashSet<>();
        for (Write write : writes.all) {
            if (write.formulas.isEmpty()) {
                return Optional.empty();
            }
            write.formulas.forEach(formula -> values.add(valueOf(write.point, formula)));
        }
        return values.size() == 1 ? values.iterator().next() : Optional.empty();
    }

    private Writes writes(Point point, ValueLocation place) {
        Write unknown = new Write(point, List.of(), false);
        Activation activation = activation(point.depth).orElse(null);
        if (activation == null) {
            return new Writes(List.of(unknown), true);
        }
        LastWriters last = new LastWriters(activation.graph, point.pc, point.state, place, stepsLeft);
        stepsLeft -= last.steps() + STEPS_OF_A_SEARCH;
        List<Write> writes = new ArrayList<>(last.isComplete() ? List.of() : List.of(unknown));
        last.writers().forEach(writer -> writes.add(writeOf(point.depth, writer, place)));
        last.atEntry().ifPresent(state -> {
            if (place instanceof ValueLocation.InRegister
                    && activation.call.isPresent()
                    && (activation.isCertain || isRare)) {
                Point call =
                        new Point(point.depth + 1, activation.call.get().getIP(), state.in(callers.get(point.depth)));
                writes.addAll(writes(call, place).all);
            } else {
                writes.add(unknown);
            }
        });
        return new Writes(writes, last.passesUnknownStore() && activation.graph.exposesFrame());
    }

    private static Write writeOf(int depth, LastWriters.Writer writer, ValueLocation place) {
        Instruction instruction = writer.instruction();
        boolean coversPlace = place instanceof ValueLocation.InRegister register
                ? register.offset() == 0 && (instruction.getOpCount() == 0 || isDestination(register, instruction))
                : writer.state()
                        .storeOf(instruction)
                        .filter(store -> store.part(0, place.size()).equals(place))
                        .isPresent();
        return new Write(
                new Point(depth, instruction.getIP(), writer.state()),
                coversPlace ? Formula.of(instruction) : List.of(),
                instruction.getMnemonic() == Mnemonic.CALL
                        && place instanceof ValueLocation.InRegister register
                        && register.isPartOf(ValueLocation.InRegister.RESULT));
    }

    /** A write of four bytes clears the rest. */
    private static boolean isDestination(ValueLocation.InRegister place, Instruction instruction) {
        if (instruction.getOp0Kind() != OpKind.REGISTER) {
            return false;
        }
        ValueLocation.InRegister written = ValueLocation.InRegister.of(instruction.getOp0Register());
        return written.isPartOf(place)
                && written.offset() == 0
                && written.size() >= Math.min(place.size(), Integer.BYTES);
    }

    private Optional<Activation> activation(int depth) {
        if (!activations.containsKey(depth)) {
            long pc = depth == 0 ? registers.pc() : callers.get(depth - 1).returnAddress() - 1;
            Optional<Instruction> call = depth < callers.size()
                    ? FlowGraph.callBefore(thread, callers.get(depth).returnAddress())
                    : Optional.empty();
            Optional<Long> target = call.flatMap(instruction -> targetOf(instruction, depth));
            activations.put(
                    depth,
                    thread.functionAround(pc)
                            .map(function -> new Activation(
                                    new FlowGraph(thread, target.orElse(function.address()), function),
                                    call,
                                    target.isPresent())));
        }
        return activations.getOrDefault(depth, Optional.empty());
    }

    private Optional<Long> targetOf(Instruction call, int depth) {
        if (call.getOp0Kind() == OpKind.NEAR_BRANCH64) {
            return Optional.of(call.getNearBranchTarget());
        }
        EarlierState state = new EarlierState(Map.of(), registers.threadPointer(), Set.of()).in(callers.get(depth));
        return valueOf(new Point(depth + 1, call.getIP(), state), Formula.operand(call, 0));
    }
}
