package dev.forensics.report.language.v8;

import static dev.forensics.report.language.v8.V8Heap.WORD;

import dev.forensics.report.language.v8.Builtins.Builtin;
import dev.forensics.report.language.v8.JsFrame.Value;
import dev.forensics.report.process.NativeStack;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.x86.code.CodeAhead;
import dev.forensics.x86.code.CodeAhead.Frameless;
import dev.forensics.x86.cpu.FrameRegisters;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Walks one thread's stack: native code by its unwind tables, and V8's by the frame pointers.
 *
 * <p>Much of V8's code has no frame: most bytecode handlers and inline caches, and any function at its first and last
 * instructions. The frame pointer is then the caller's, and the caller's position is the return address, which such code keeps
 * on top of the stack. A few stubs hold it in a register while they push arguments. Then the caller has no line.
 */
final class V8Stack {
    private static final int DEEPEST = 20_000;
    private static final int MOST_ARGUMENTS = 16;

    /** From the frame pointer: the count of arguments with the receiver, and the function that a C++ builtin implements. */
    private static final int ARGUMENT_COUNT = -3 * WORD;

    private static final int BUILTIN_EXIT_FUNCTION = 3 * WORD;

    sealed interface Level {
        record Native(FrameRegisters registers) implements Level {}

        /** V8's own code, which stands for no function. */
        record Stub(String name, long pc) implements Level {}

        record Call(JsFrame frame) implements Level {}

        record Unreadable(String language, String why) implements Level {}
    }

    private final V8Heap heap;
    private final ProcessView view;
    private final Builtins builtins;
    private final CodeAhead ahead;
    private final List<Level> levels = new ArrayList<>();

    /** The bytecode handler that works for the next frame of a function, if one was passed. */
    private @Nullable FrameRegisters handler;

    private V8Stack(V8Heap heap, Builtins builtins) {
        this.heap = heap;
        this.view = heap.view;
        this.builtins = builtins;
        ahead = new CodeAhead(view::read);
    }

    /** Innermost first. */
    static List<Level> walk(V8Heap heap, Builtins builtins, FrameRegisters innermost) {
        V8Stack stack = new V8Stack(heap, builtins);
        FrameRegisters at = innermost;
        for (int count = 0; at != null && count < DEEPEST; count++) {
            at = stack.isV8(at) ? stack.passV8(at) : stack.passNative(at);
        }
        if (at != null) {
            stack.mark("the stack is too deep");
        }
        return stack.levels;
    }

    private void mark(String why) {
        levels.add(new Level.Unreadable(JsFrame.LANGUAGE, why));
    }

    /** The deoptimiser makes frames return to the first instruction of a builtin. */
    private Optional<Builtin> builtinAt(FrameRegisters at) {
        return builtins.at(view, at.pc()).or(() -> builtins.at(view, at.instruction()));
    }

    private boolean isV8(FrameRegisters at) {
        return builtinAt(at).isPresent()
                || view.mappingAt(at.pc())
                        .filter(mapping -> mapping.isExecutable() && mapping.kind() == Mapping.Kind.ANONYMOUS)
                        .isPresent();
    }

    private @Nullable FrameRegisters passNative(FrameRegisters start) {
        NativeStack stack = view.unwind(start);
        for (FrameRegisters frame : stack.frames()) {
            if (isV8(frame)) {
                return frame;
            }
            levels.add(new Level.Native(frame));
        }
        if (!stack.isComplete()) {
            levels.add(new Level.Unreadable(StackFrame.NATIVE, "no unwind table leads further"));
        }
        return null;
    }

    /** Adds what the code at a place stands for, and returns its caller. */
    private @Nullable FrameRegisters passV8(FrameRegisters at) {
        Builtin builtin = builtinAt(at).orElse(null);
        CompiledCode code = builtin != null
                ? null
                : CompiledCode.around(heap, at.instruction()).orElse(null);
        if (builtin != null) {
            levels.add(new Level.Stub(builtin.name(), at.pc()));
            handler = builtin.isHandler() ? at : handler;
            if (builtin.name().startsWith("DeoptimizationEntry")) {
                mark("V8 is replacing an optimised frame");
                return null;
            }
        }
        Frameless frameless = at.isAfterCall() ? new Frameless.NotEvident() : ahead.framelessAt(at.pc());
        if (frameless instanceof Frameless.OnStack place) {
            FrameRegisters caller = callerAt(at.sp() + place.offset(), at.fp());
            if (isReturn(caller)) {
                addFrameless(code);
                return caller;
            }
        }
        boolean mayOwnFrame = frameless instanceof Frameless.NotEvident;
        if (!mayOwnFrame) {
            addFrameless(code);
        }
        return passFrame(at, mayOwnFrame ? builtin : null, mayOwnFrame ? code : null);
    }

    private FrameRegisters callerAt(long slot, long framePointer) {
        return FrameRegisters.ofCaller(view.readLong(slot), slot + WORD, framePointer);
    }

    private boolean isReturn(FrameRegisters caller) {
        return view.mappingAt(caller.pc()).filter(Mapping::isExecutable).isPresent() && ahead.followsCall(caller.pc());
    }

    private void addFrameless(@Nullable CompiledCode code) {
        if (code != null) {
            code.function()
                    .ifPresent(function -> levels.add(new Level.Call(JsFrame.at(function, JsFunction.NO_POSITION))));
        }
    }

    /** The frame at the frame pointer, which may or may not be that of the builtin or the code. */
    private @Nullable FrameRegisters passFrame(
            FrameRegisters at, @Nullable Builtin builtin, @Nullable CompiledCode code) {
        long frame = at.fp();
        if (frame < at.sp() || frame % WORD != 0 || !view.isMapped(frame)) {
            mark("the frame pointer is being changed");
            return null;
        }
        long contextOrType = slot(at, "off_fp_context");
        long closure = slot(at, "off_fp_function");
        JsFunction function = heap.isContext(contextOrType)
                ? JsFunction.ofClosure(heap, closure).orElse(null)
                : null;
        if (function != null) {
            boolean isOwn = code != null && code.belongsTo(function);
            FrameRegisters caller = callerAt(at.sp(), frame);
            if (!isOwn && isV8(caller) && isReturn(caller)) {
                addFrameless(code);
                return caller;
            }
            addCalls(at, function, builtin, isOwn ? code : null);
            handler = null;
        } else if (code != null && (code.isBaseline() || code.isOptimised())) {
            // Its frame is half built or half gone, or else the caller's is a stub's.
            addFrameless(code);
        } else {
            addTyped(at, contextOrType, builtin != null || code != null);
        }
        return callerAt(frame + WORD, view.readLong(frame));
    }

    /** Zero if it has not been pushed yet. */
    private long slot(FrameRegisters at, String name) {
        long address = at.fp() + heap.layout.get(name);
        return address < at.sp() ? 0 : view.readLong(address);
    }

    /** A frame that is not a function's has twice its type in the place of the context. */
    private void addTyped(FrameRegisters at, long marker, boolean isKnownCode) {
        if (marker == 2L * heap.layout.get("frametype_BuiltinExitFrame")) {
            JsFunction.ofClosure(heap, view.readLong(at.fp() + BUILTIN_EXIT_FUNCTION))
                    .ifPresent(function -> levels.add(new Level.Call(JsFrame.at(function, JsFunction.NO_POSITION))));
        } else if (marker == 2L * heap.layout.get("frametype_WasmFrame")) {
            mark("WebAssembly");
        } else if (at.isAfterCall() && (!isKnownCode || (heap.isContext(marker) && isInterpreter(at)))) {
            mark("the frame names no function");
        }
    }

    private boolean isInterpreter(FrameRegisters at) {
        return builtinAt(at).filter(Builtin::runsInterpreter).isPresent();
    }

    private void addCalls(
            FrameRegisters at, JsFunction function, @Nullable Builtin builtin, @Nullable CompiledCode code) {
        JsFrame frame = fromStack(at, function);
        if (code != null && code.isOptimised()) {
            addOptimised(at, frame, code);
            return;
        }
        OptionalInt offset = OptionalInt.empty();
        if (code != null) {
            offset = code.bytecodeOffset(at.instruction(), builtins.bytecodeSizes());
        } else if (builtin != null && isInterpreting(at, builtin)) {
            offset = interpretedOffset(at, function);
        }
        levels.add(
                new Level.Call(offset.isEmpty() ? frame : frame.withPosition(function.positionAt(offset.getAsInt()))));
    }

    /** Between two handlers the stored offset may be an old one. The stubs that push arguments come right after it is stored. */
    private static boolean isInterpreting(FrameRegisters at, Builtin builtin) {
        return (builtin.runsInterpreter() && at.isAfterCall())
                || builtin.isHandler()
                || builtin.name().startsWith("InterpreterPushArgs");
    }

    private void addOptimised(FrameRegisters at, JsFrame outer, CompiledCode code) {
        List<JsFrame> frames = at.isAfterCall() ? code.framesAtCall(at.pc(), at.fp()) : List.of();
        if (frames.isEmpty()) {
            frames = code.framesAt(at.instruction());
        }
        if (frames.isEmpty() || !frames.get(frames.size() - 1).function().equals(outer.function())) {
            if (code.hasInlinedCalls()) {
                mark("V8 does not say whether this is in an inlined call");
            }
            levels.add(new Level.Call(outer));
            return;
        }
        frames.subList(0, frames.size() - 1).forEach(inlined -> levels.add(new Level.Call(inlined)));
        // What the code no longer needs is still where the caller put it.
        JsFrame described = frames.get(frames.size() - 1);
        List<Value> arguments = new ArrayList<>(outer.arguments());
        for (int index = 0;
                index < Math.min(arguments.size(), described.arguments().size());
                index++) {
            if (!described.arguments().get(index).equals(Value.UNKNOWN)) {
                arguments.set(index, described.arguments().get(index));
            }
        }
        long context = heap.isContext(described.context()) ? described.context() : outer.context();
        levels.add(new Level.Call(
                new JsFrame(outer.function(), described.position(), arguments, outer.receiver(), context)));
    }

    private JsFrame fromStack(FrameRegisters at, JsFunction function) {
        long receiver = at.fp() + heap.layout.get("off_fp_args");
        int passed = at.fp() + ARGUMENT_COUNT < at.sp() ? 0 : view.readInt(at.fp() + ARGUMENT_COUNT) - 1;
        List<Value> arguments = new ArrayList<>();
        for (int index = 0; index < Math.min(Math.max(passed, function.parameterCount()), MOST_ARGUMENTS); index++) {
            arguments.add(Value.of(view.readLong(receiver + (1L + index) * WORD)));
        }
        return new JsFrame(
                function, JsFunction.NO_POSITION, arguments, view.readLong(receiver), slot(at, "off_fp_context"));
    }

    /** A handler keeps the offset in a register, and stores it only before it calls. So it must be that handler's bytecode. */
    private OptionalInt interpretedOffset(FrameRegisters at, JsFunction function) {
        Bytecode bytecode = Bytecode.of(heap, slot(at, "off_fp_bytecode_array")).orElse(null);
        long stored = slot(at, "off_fp_bytecode_offset");
        if (bytecode == null || function.bytecode().isEmpty() || !V8Heap.isSmall(stored)) {
            return OptionalInt.empty();
        }
        long offset = bytecode.offsetOf(V8Heap.small(stored));
        boolean isSure = true;
        if (handler != null) {
            int opcode = builtinAt(handler).orElseThrow().bytecode();
            if (handler.isAfterCall()) {
                isSure = bytecode.isAt((int) offset, opcode) || offset == Bytecode.ENTRY;
            } else {
                offset = bytecode.offsetOf(handler.get(heap.layout.get("InterpreterBytecodeOffsetRegister")));
                isSure = bytecode.contains(offset)
                        && (bytecode.isAt((int) offset, opcode)
                                || bytecode.follows((int) offset, opcode, builtins.bytecodeSizes()));
            }
        }
        return isSure && bytecode.contains(offset) ? OptionalInt.of((int) offset) : OptionalInt.empty();
    }
}
