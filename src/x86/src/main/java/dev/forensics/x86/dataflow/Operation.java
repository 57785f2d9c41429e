package dev.forensics.x86.dataflow;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import com.github.icedland.iced.x86.fmt.StringOutput;
import com.github.icedland.iced.x86.fmt.gas.GasFormatter;
import com.github.icedland.iced.x86.info.InstructionInfo;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.OpAccess;
import com.github.icedland.iced.x86.info.UsedMemory;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.forensics.x86.cpu.Registers;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** An instruction that is about to run, with the registers that say which memory it touches. */
public final class Operation {
    public static final int LONGEST = 15;

    public final Instruction instruction;
    final Registers registers;
    private final InstructionInfo info;

    public Operation(byte[] code, Registers registers) {
        Decoder decoder = new Decoder(64, new ByteArrayCodeReader(code));
        decoder.setIP(registers.pc());
        this.instruction = decoder.decode();
        this.registers = registers;
        this.info = new InstructionInfoFactory().getInfo(instruction);
    }

    /** In capitals, as in Intel's manual. */
    public String mnemonic() {
        return instruction.getOpCode().toInstructionString().split(" ", 2)[0];
    }

    /** As gdb shows it. */
    public String text() {
        StringOutput text = new StringOutput();
        GasFormatter formatter = new GasFormatter();
        formatter.getOptions().setUppercaseHex(false);
        formatter.getOptions().setBranchLeadingZeros(false);
        formatter.format(instruction, text);
        return text.toString();
    }

    public long value(int register) {
        if (!Register.isGPR(register)) {
            return register == Register.FS ? registers.get(Registers.FS_BASE) : 0;
        }
        ValueLocation.InRegister place = ValueLocation.InRegister.of(register);
        long whole = registers.get(place.register() - Register.RAX) >>> (Byte.SIZE * place.offset());
        return place.size() == Long.BYTES ? whole : whole & ((1L << (Byte.SIZE * place.size())) - 1);
    }

    private static boolean reads(int access) {
        return access == OpAccess.READ
                || access == OpAccess.COND_READ
                || access == OpAccess.READ_WRITE
                || access == OpAccess.READ_COND_WRITE;
    }

    private static boolean writes(int access) {
        return access >= OpAccess.WRITE && access <= OpAccess.READ_COND_WRITE;
    }

    public List<UsedMemory> memory() {
        List<UsedMemory> used = new ArrayList<>();
        info.getUsedMemory().forEach(used::add);
        return used;
    }

    /** A repeated string instruction covers all that it has left to do. */
    public ValueLocation.InMemory placeOf(UsedMemory memory) {
        long address =
                Objects.requireNonNullElse(memory.getVirtualAddress(0, (register, index, size) -> value(register)), 0L);
        if (instruction.isStringInstruction()) {
            long count = instruction.getRepPrefix() ? Math.min(value(Register.RCX), 1 << 27) : 1;
            return new ValueLocation.InMemory(address, (int) count * MemorySize.getSize(instruction.getMemorySize()));
        }
        return new ValueLocation.InMemory(address, Math.max(1, MemorySize.getSize(memory.getMemorySize())));
    }

    public Optional<UsedMemory> load() {
        return memory().stream().filter(memory -> reads(memory.getAccess())).findFirst();
    }

    public Optional<UsedMemory> store() {
        return memory().stream().filter(memory -> writes(memory.getAccess())).findFirst();
    }

    /** Empty for a constant. */
    public Optional<ValueLocation> operand(int index) {
        int kind = instruction.getOpKind(index);
        if (kind == OpKind.REGISTER) {
            return Optional.of(ValueLocation.InRegister.of(instruction.getOpRegister(index)));
        }
        boolean isMemory = kind >= OpKind.MEMORY_SEG_SI && kind <= OpKind.MEMORY;
        return isMemory ? (writes(info.getOpAccess(index)) ? store() : load()).map(this::placeOf) : Optional.empty();
    }

    public boolean writes(ValueLocation.InRegister place) {
        if (instruction.getMnemonic() == Mnemonic.VZEROUPPER) {
            return place.offset() >= 16 && place.register() >= Register.ZMM0 && place.register() < Register.ZMM0 + 16;
        }
        for (UsedRegister used : info.getUsedRegisters()) {
            ValueLocation.InRegister written = ValueLocation.InRegister.of(used.getRegister());
            if (writes(used.getAccess())
                    && written.register() == place.register()
                    && written.offset() < place.offset() + place.size()
                    && place.offset() < written.offset() + written.size()) {
                return true;
            }
        }
        return false;
    }

    /** Everything that it computes with. Registers that only form an address are left out. */
    List<ValueLocation> inputs() {
        Set<Integer> addressing = new HashSet<>();
        memory().forEach(memory -> addressing.addAll(List.of(memory.getBase(), memory.getIndex())));
        for (int index = 0; index < instruction.getOpCount(); index++) {
            if (instruction.getOpKind(index) == OpKind.REGISTER) {
                addressing.remove(instruction.getOpRegister(index));
            }
        }
        Map<Integer, ValueLocation> inputs = new LinkedHashMap<>();
        load().ifPresent(memory -> inputs.put(Register.NONE, placeOf(memory)));
        for (UsedRegister used : info.getUsedRegisters()) {
            int register = used.getRegister();
            if (reads(used.getAccess())
                    && !addressing.contains(register)
                    && (Register.isGPR(register) || Register.isVectorRegister(register))) {
                inputs.putIfAbsent(Register.getFullRegister(register), ValueLocation.InRegister.of(register));
            }
        }
        return List.copyOf(inputs.values());
    }

    /** Of a conditional move. */
    boolean conditionHolds() {
        return registers.meets(instruction.getConditionCode() - 1);
    }
}
