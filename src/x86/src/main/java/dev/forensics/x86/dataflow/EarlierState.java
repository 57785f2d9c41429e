package dev.forensics.x86.dataflow;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.OpAccess;
import com.github.icedland.iced.x86.info.UsedMemory;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.dataflow.Formula.Operand;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What a thread's final state still says about an earlier instruction.
 *
 * @param registers the general ones that are known, by iced's numbers
 * @param overwritten what the thread is known to have stored to since, and the final memory therefore does not show
 */
record EarlierState(Map<Integer, Long> registers, long threadPointer, Set<ValueLocation.InMemory> overwritten) {

    static EarlierState of(Registers all) {
        Map<Integer, Long> known = new HashMap<>();
        for (int index = 0; index < Registers.GENERAL_COUNT; index++) {
            known.put(Register.RAX + index, all.get(index));
        }
        return new EarlierState(known, all.threadPointer(), Set.of());
    }

    /** From the state at a function's entry, that before its call. */
    EarlierState in(CallerFrame caller) {
        Map<Integer, Long> known = new HashMap<>(registers);
        for (int index = 0; index < Registers.GENERAL_COUNT; index++) {
            Long value = caller.registers().get(Registers.name(index));
            if (value != null) {
                known.put(Register.RAX + index, value);
            }
        }
        return new EarlierState(known, threadPointer, overwritten);
    }

    /** What holds whichever of the two ways the thread took. */
    EarlierState or(EarlierState other) {
        Map<Integer, Long> known = new HashMap<>(registers);
        known.entrySet().retainAll(other.registers.entrySet());
        Set<ValueLocation.InMemory> stores = new HashSet<>(overwritten);
        stores.addAll(other.overwritten);
        return new EarlierState(known, threadPointer, stores);
    }

    /** From the state after an instruction, that before it. */
    EarlierState before(Instruction instruction) {
        Map<Integer, Long> known = new HashMap<>(registers);
        if (instruction.getMnemonic() == Mnemonic.CALL) {
            known.keySet()
                    .removeIf(register -> register != Register.RSP
                            && !ValueLocation.InRegister.of(register).isPreservedByCalls());
            return new EarlierState(known, threadPointer, overwritten);
        }
        known.keySet().removeAll(writtenBy(instruction));
        if (instruction.getStackPointerIncrement() != 0) {
            stackPointer().ifPresent(after -> known.put(Register.RSP, after - instruction.getStackPointerIncrement()));
        }
        List<Formula> formulas = Formula.of(instruction);
        Long result = instruction.getOp0Kind() == OpKind.REGISTER ? registers.get(instruction.getOp0Register()) : null;
        if (result != null && formulas.size() == 1 && formulas.get(0).terms().size() == 1) {
            Formula.Term term = formulas.get(0).terms().get(0);
            if (term.factor() == 1 && term.operand() instanceof Operand.General source && source.size() == Long.BYTES) {
                known.putIfAbsent(
                        source.place().register(), result - formulas.get(0).constant());
            }
        }
        EarlierState earlier = new EarlierState(known, threadPointer, overwritten);
        return earlier.storeOf(instruction).map(earlier::withStore).orElse(earlier);
    }

    private EarlierState withStore(ValueLocation.InMemory place) {
        Set<ValueLocation.InMemory> stores = new HashSet<>(overwritten);
        stores.add(place);
        return new EarlierState(registers, threadPointer, stores);
    }

    /** Whole registers. */
    static Set<Integer> writtenBy(Instruction instruction) {
        Set<Integer> written = new HashSet<>();
        for (UsedRegister used :
                new InstructionInfoFactory().getInfo(instruction).getUsedRegisters()) {
            if (writes(used.getAccess())) {
                written.add(Register.getFullRegister(used.getRegister()));
            }
        }
        if (instruction.getMnemonic() == Mnemonic.SYSCALL) {
            written.add(Register.RAX);
        }
        return written;
    }

    private static boolean writes(int access) {
        return access >= OpAccess.WRITE && access <= OpAccess.READ_COND_WRITE;
    }

    /** A call and a system call may store anywhere. */
    static boolean stores(Instruction instruction) {
        for (UsedMemory used : new InstructionInfoFactory().getInfo(instruction).getUsedMemory()) {
            if (writes(used.getAccess())) {
                return true;
            }
        }
        return instruction.getMnemonic() == Mnemonic.SYSCALL;
    }

    /** Where an instruction that runs in this state stores, if the registers tell. */
    Optional<ValueLocation.InMemory> storeOf(Instruction instruction) {
        if (instruction.getMnemonic() == Mnemonic.PUSH) {
            return stackPointer().map(pointer -> new ValueLocation.InMemory(pointer - Long.BYTES, Long.BYTES));
        } else if (instruction.getOp0Kind() != OpKind.MEMORY
                || instruction.getMnemonic() == Mnemonic.CALL
                || !stores(instruction)) {
            return Optional.empty();
        }
        Formula formula = Formula.address(instruction);
        long address = formula.constant();
        for (Formula.Term term : formula.terms()) {
            Optional<Long> value = valueOf(term.operand());
            if (value.isEmpty()) {
                return Optional.empty();
            }
            address += term.contribution(value.get());
        }
        return Optional.of(new ValueLocation.InMemory(address, MemorySize.getSize(instruction.getMemorySize())));
    }

    /** Empty for memory. */
    Optional<Long> valueOf(Operand operand) {
        if (operand instanceof Operand.General general) {
            ValueLocation.InRegister place = general.place();
            return Optional.ofNullable(registers.get(place.register()))
                    .map(whole -> place.cut(whole >>> (Byte.SIZE * place.offset())));
        }
        return operand instanceof Operand.ThreadPointer ? Optional.of(threadPointer) : Optional.empty();
    }

    Optional<Long> stackPointer() {
        return Optional.ofNullable(registers.get(Register.RSP));
    }

    boolean isOverwritten(ValueLocation.InMemory place) {
        return overwritten.stream().anyMatch(place::overlaps);
    }

    Registers at(long pc) {
        Registers all = new Registers().setPc(pc).setThreadPointer(threadPointer);
        registers.forEach((register, value) -> all.set(register - Register.RAX, value));
        return all;
    }
}
