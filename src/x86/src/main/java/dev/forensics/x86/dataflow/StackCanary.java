package dev.forensics.x86.dataflow;

import dev.forensics.x86.cpu.Registers;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Finds the stack protector's copy in a frame, from the instructions that compare it with the original. */
public final class StackCanary {
    private StackCanary() {}

    /** The innermost caller's whose copy no longer equals the original. */
    public static Optional<ValueLocation.InMemory> findSmashed(StillThread thread, Registers registers) {
        return thread.callers().stream()
                .flatMap(caller -> findSmashedIn(thread, caller.withThreadPointer(registers.threadPointer())).stream())
                .findFirst();
    }

    private static Optional<ValueLocation.InMemory> findSmashedIn(StillThread thread, Registers frame) {
        List<Operation> code = thread.functionAround(frame.pc() - 1)
                .map(function ->
                        Operation.allIn(thread.read(function.address(), function.size()), function.address(), frame))
                .orElse(List.of());
        for (int index = 1; index < code.size(); index++) {
            Operation load = code.get(index - 1);
            Operation check = code.get(index);
            MemoryAccess copy = load.load().filter(MemoryAccess::isFrameSlot).orElse(null);
            MemoryAccess original = check.load().orElse(null);
            if (copy != null
                    && original != null
                    && !check.mnemonic().equals("MOV")
                    && check.checkedCanary().filter(load::writes).isPresent()) {
                byte[] kept = thread.read(copy.location().address(), Long.BYTES);
                boolean isSmashed = kept.length == Long.BYTES
                        && !Arrays.equals(kept, thread.read(original.location().address(), Long.BYTES));
                return isSmashed ? Optional.of(copy.location()) : Optional.empty();
            }
        }
        return Optional.empty();
    }
}
