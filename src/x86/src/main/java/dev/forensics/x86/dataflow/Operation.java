package dev.forensics.x86.dataflow;

import com.github.icedland.iced.x86.FlowControl;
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
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.cpu.Registers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** An instruction that is about to run, with the registers that say which memory it touches. */
public final class Operation {

    /** Where the thread control block keeps the stack protector's value. */
    private static final int CANARY_AT = 0x28;

    final Instruction instruction;
    private final Registers registers;
    private final InstructionInfo info;

    public Operation(byte[] code, Registers registers) {
        Decoder decoder = new Decoder(64, new ByteArrayCodeReader(code));
        decoder.setIP(registers.pc());
        this.instruction = decoder.decode();
        this.registers = registers;
        this.info = new InstructionInfoFactory().getInfo(instruction);
    }

    /** Each instruction of some code that lies at {@code address}, as if it ran with the same registers. */
    public static List<Operation> allIn(byte[] code, long address, Registers registers) {
        List<Operation> operations = new ArrayList<>();
        for (int at = 0; at < code.length; ) {
            Operation operation = new Operation(
                    Arrays.copyOfRange(code, at, at + Encodings.LONGEST_INSTRUCTION),
                    registers.copy().setPc(address + at));
            operations.add(operation);
            at += Math.max(1, operation.instruction.getLength());
        }
        return operations;
    }

    public long address() {
        return instruction.getIP();
    }

    public long nextAddress() {
        return instruction.getNextIP();
    }

    public Registers registers() {
        return registers;
    }

    /** Of a function, or of the kernel. */
    public boolean isCall() {
        return instruction.getFlowControl() == FlowControl.CALL
                || instruction.getFlowControl() == FlowControl.INDIRECT_CALL;
    }

    public boolean isSystemCall() {
        return instruction.getMnemonic() == Mnemonic.SYSCALL;
    }

    public boolean isReturn() {
        return instruction.getFlowControl() == FlowControl.RETURN;
    }

    public boolean isIndirectJump() {
        return instruction.getFlowControl() == FlowControl.INDIRECT_BRANCH;
    }

    /** Whether it takes the address at which to go on from a register or from memory. */
    public boolean hasVariableTarget() {
        return isReturn() || isIndirectJump() || instruction.getFlowControl() == FlowControl.INDIRECT_CALL;
    }

    /** Where a return, a jump or a call takes its target from. */
    public Optional<ValueLocation> target() {
        if (isReturn()) {
            return load().map(MemoryAccess::location);
        }
        return instruction.getOpCount() == 1 ? operand(0) : Optional.empty();
    }

    /** Empty unless it divides. */
    public Optional<ValueLocation> divisor() {
        return mnemonic().endsWith("DIV") ? operand(0) : Optional.empty();
    }

    /** Whether it is of the kind that moves a pointer by a number. */
    public boolean isSum() {
        return Set.of("ADD", "SUB", "LEA").contains(mnemonic());
    }

    /** Whether it works on a row of elements, and so may touch more than its operand's size. */
    public boolean isStringInstruction() {
        return instruction.isStringInstruction();
    }

    /** The register that it holds against the stack protector's value, if it does. */
    public Optional<ValueLocation.InRegister> checkedCanary() {
        boolean isCheck = instruction.getSegmentPrefix() == Register.FS
                && instruction.getMemoryDisplacement64() == CANARY_AT
                && instruction.getOp0Kind() == OpKind.REGISTER;
        return isCheck ? Optional.of(ValueLocation.InRegister.of(instruction.getOp0Register())) : Optional.empty();
    }

    /** In capitals, as in Intel's manual. */
    String mnemonic() {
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

    long value(int register) {
        return register == Register.FS
                ? registers.threadPointer()
                : general(register).map(part -> part.valueIn(registers)).orElse(0L);
    }

    private static Optional<ValueLocation.InRegister> general(int register) {
        return Register.isGPR(register) ? Optional.of(ValueLocation.InRegister.of(register)) : Optional.empty();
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

    public List<MemoryAccess> accesses() {
        return memory().stream().map(this::accessOf).toList();
    }

    private MemoryAccess accessOf(UsedMemory memory) {
        return new MemoryAccess(
                locationOf(memory),
                memory.getAccess() == OpAccess.READ || memory.getAccess() == OpAccess.COND_READ,
                general(memory.getBase()),
                general(memory.getIndex()),
                (memory.getBase() == Register.RSP || memory.getBase() == Register.RBP)
                        && memory.getIndex() == Register.NONE);
    }

    private List<UsedMemory> memory() {
        List<UsedMemory> used = new ArrayList<>();
        info.getUsedMemory().forEach(used::add);
        return used;
    }

    /** A repeated string instruction covers all that it has left to do. */
    private ValueLocation.InMemory locationOf(UsedMemory memory) {
        long address =
                Objects.requireNonNullElse(memory.getVirtualAddress(0, (register, index, size) -> value(register)), 0L);
        if (instruction.isStringInstruction()) {
            long count = instruction.getRepPrefix() ? Math.min(value(Register.RCX), 1 << 27) : 1;
            return new ValueLocation.InMemory(address, (int) count * MemorySize.getSize(instruction.getMemorySize()));
        }
        return new ValueLocation.InMemory(address, Math.max(1, MemorySize.getSize(memory.getMemorySize())));
    }

    public Optional<MemoryAccess> load() {
        return memory().stream()
                .filter(memory -> reads(memory.getAccess()))
                .findFirst()
                .map(this::accessOf);
    }

    public Optional<MemoryAccess> store() {
        return memory().stream()
                .filter(memory -> writes(memory.getAccess()))
                .findFirst()
                .map(this::accessOf);
    }

    /** Empty for a constant. */
    Optional<ValueLocation> operand(int index) {
        int kind = instruction.getOpKind(index);
        if (kind == OpKind.REGISTER) {
            return Optional.of(ValueLocation.InRegister.of(instruction.getOpRegister(index)));
        }
        boolean isMemory = kind >= OpKind.MEMORY_SEG_SI && kind <= OpKind.MEMORY;
        return isMemory
                ? (writes(info.getOpAccess(index)) ? store() : load()).map(MemoryAccess::location)
                : Optional.empty();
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
        load().ifPresent(memory -> inputs.put(Register.NONE, memory.location()));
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
