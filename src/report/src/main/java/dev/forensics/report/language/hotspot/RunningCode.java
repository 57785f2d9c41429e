package dev.forensics.report.language.hotspot;

import dev.forensics.report.language.RuntimeReader;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.dataflow.ForeseenState;
import dev.forensics.x86.dataflow.LookAhead;
import dev.forensics.x86.dataflow.LookAhead.Kind;
import dev.forensics.x86.dataflow.LookAhead.Landmark;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Reads the innermost frame of a thread that stands at any instruction of generated code, where that frame may be half
 * built or half gone. It looks ahead to the next place at which the frame's shape is certain.
 */
final class RunningCode {
    /** r13 is the interpreter's bytecode pointer, and the caller's stack pointer on the way into a method. */
    private static final int BYTECODE_POINTER = 13;

    private static final int CALLERS_SP = 13;

    /** At the jump to an exception's handler, it has the return address of the call that threw. */
    private static final int THROWING_PC = Registers.RDX;

    private static final int MOST_STUBS = 8;

    private final Jvm jvm;
    private final List<StackEntry> entries;
    private int stubs;

    /** It adds the frame's methods to the entries. */
    RunningCode(Jvm jvm, List<StackEntry> entries) {
        this.jvm = jvm;
        this.entries = entries;
    }

    /** The first frame that stands at a call. Empty if the code gives no certain way there. */
    Optional<FrameLink> caller(long pc, ForeseenState state) {
        if (InterpretedFrame.isInterpreter(jvm, pc)) {
            InterpretedFrame.Codelet codelet = InterpretedFrame.codeletAt(jvm, pc);
            return LookAhead.search(jvm.view::read, pc, state, landmark -> inInterpreter(codelet, state, landmark));
        }
        CodeBlob blob = CodeBlob.containing(jvm, pc)
                .filter(found -> !found.deoptimizes())
                .orElse(null);
        if (blob == null) {
            return Optional.empty();
        }
        CompiledMethod compiled =
                blob.compiled().filter(code -> code.isOwnCode(pc)).orElse(null);
        return compiled != null
                ? inMethod(compiled, pc, state)
                : LookAhead.search(jvm.view::read, pc, state, this::leaving);
    }

    private Optional<FrameLink> inMethod(CompiledMethod code, long pc, ForeseenState state) {
        long original = code.originalPc(pc, state.sp());
        if (original != pc) {
            return Optional.of(new FrameLink(pc, state.sp(), state.fp()));
        }
        // An endless loop without calls has no landmark, but it does not move the stack pointer either.
        Set<Boolean> staysPut = new HashSet<>();
        Optional<FrameLink> caller = LookAhead.search(jvm.view::read, pc, state, landmark -> {
                    staysPut.add(landmark.kind() != Kind.RETURN
                            && landmark.state().sp() == state.sp()
                            && CodeBlob.containing(jvm, landmark.pc()).equals(Optional.of(code.blob())));
                    return leaving(landmark);
                })
                .or(() -> staysPut.equals(Set.of(true)) ? callerOfWhole(code.blob(), state) : Optional.empty());
        if (caller.filter(link -> link.sp() == state.sp()).isPresent()) {
            // At the entry for exceptions, the way leads back to this frame, at the call that threw.
            return caller;
        }
        long described = LookAhead.returnAddressOf(jvm.view::read, pc)
                .filter(code::isDescribedAt)
                .orElse(pc);
        List<Activation> nearby = code.method().isNative()
                ? List.of()
                : code.activations(new FrameLink(described, state.sp(), state.fp()));
        if (code.isDescribedAt(described) && !nearby.isEmpty()) {
            nearby.forEach(activation -> entries.add(activation.withSlots(null)));
            return caller;
        } else if (!code.method().isNative()) {
            entries.add(StackEntry.Gap.inJava("between safepoints, where inlined calls are not known"
                    + (nearby.isEmpty()
                            ? ""
                            : "; the next is in "
                                    + nearby.get(0)
                                            .describe(RuntimeReader.Detail.PLACES)
                                            .describe())));
        }
        entries.add(new Activation(code.method(), Activation.UNKNOWN_BCI, true, null));
        return caller;
    }

    private Optional<FrameLink> callerOfWhole(CodeBlob blob, ForeseenState state) {
        return Optional.of(FrameLink.below(state.sp() + blob.frameBytes(), state::word))
                .filter(this::isCall);
    }

    private boolean isCall(FrameLink link) {
        return FrameWalker.isReturnAddress(jvm, link.pc());
    }

    /** What a landmark in compiled code or a stub says about the caller. The way there may lead into the callee. */
    private Optional<FrameLink> leaving(Landmark landmark) {
        CodeBlob blob = CodeBlob.containing(jvm, landmark.pc()).orElse(null);
        ForeseenState state = landmark.state();
        if (blob == null || blob.deoptimizes() || InterpretedFrame.isInterpreter(jvm, landmark.pc())) {
            return Optional.empty();
        }
        return switch (landmark.kind()) {
            case CALL ->
                blob.compiled()
                        .filter(code -> code.isDescribedAt(landmark.target()))
                        .flatMap(code -> callerOfWhole(blob, state));
            case RETURN -> returning(blob, landmark);
            case JUMP_BY_REGISTER, JUMP_BY_POINTER, JUMP_BY_TABLE ->
                blob.forwardsCalls()
                        ? forwarded(state, blob.isAdapter())
                        : unwound(state).filter(link -> blob.forwardsExceptions());
            case LEAVE, END -> Optional.empty();
        };
    }

    /** At a jump to a callee, the return address is on top of the stack. */
    private Optional<FrameLink> forwarded(ForeseenState state, boolean mayHaveMovedArguments) {
        long pc = state.word(state.sp());
        // Only a compiled caller needs its exact stack pointer, and its callee is then the interpreter.
        boolean isCompiled =
                CodeBlob.containing(jvm, pc).flatMap(CodeBlob::compiled).isPresent();
        long sp = mayHaveMovedArguments && isCompiled ? state.numbered(CALLERS_SP) : state.sp() + Jvm.WORD;
        return Optional.of(new FrameLink(pc, sp, state.fp())).filter(this::isCall);
    }

    private Optional<FrameLink> unwound(ForeseenState state) {
        return Optional.of(new FrameLink(state.numbered(THROWING_PC), state.sp(), state.fp()))
                .filter(this::isCall);
    }

    /** A stub's caller did not expect to be walked, so it is read as if it ran. */
    private Optional<FrameLink> returning(CodeBlob blob, Landmark landmark) {
        FrameLink link = new FrameLink(
                landmark.target(), landmark.state().sp(), landmark.state().fp());
        if (blob.compiled().isPresent()) {
            return Optional.of(link).filter(this::isCall);
        } else if (jvm.view.moduleAt(link.pc()).isPresent()) {
            return Optional.of(link);
        } else if (blob.name().equals("SafepointBlob")) {
            // It steps over the polling instruction, by branches that are not followed.
            return Optional.of(link)
                    .filter(found -> CodeBlob.containing(jvm, found.pc())
                            .flatMap(CodeBlob::compiled)
                            .filter(code -> code.isDescribedAt(found.pc()))
                            .isPresent());
        }
        return afterStub(landmark);
    }

    private Optional<FrameLink> afterStub(Landmark landmark) {
        int known = entries.size();
        Optional<FrameLink> caller =
                ++stubs < MOST_STUBS ? caller(landmark.target(), landmark.state()) : Optional.empty();
        if (caller.isEmpty()) {
            entries.subList(known, entries.size()).clear();
        }
        return caller;
    }

    private Optional<FrameLink> inInterpreter(InterpretedFrame.Codelet start, ForeseenState now, Landmark landmark) {
        ForeseenState then = landmark.state();
        if (!InterpretedFrame.isInterpreter(jvm, landmark.pc())) {
            return Optional.empty();
        }
        return switch (landmark.kind()) {
            case LEAVE, JUMP_BY_TABLE -> whole(start, now, then);
            case RETURN -> afterStub(landmark);
            // Either into the compiled rest of a loop, which has replaced the frame, or into a callee.
            case JUMP_BY_POINTER ->
                forwarded(then, false).filter(link -> !isInvoke(start)).or(() -> whole(start, now, then));
            case JUMP_BY_REGISTER -> {
                if (handlesExceptions(InterpretedFrame.codeletAt(jvm, landmark.pc()))) {
                    yield unwound(then).filter(link -> handlesExceptions(start)).or(() -> whole(start, now, then));
                }
                // A return, whose frame is gone.
                yield Optional.of(new FrameLink(landmark.target(), then.sp(), then.fp()))
                        .filter(this::isCall);
            }
            case CALL, END -> Optional.empty();
        };
    }

    private static boolean isInvoke(InterpretedFrame.Codelet codelet) {
        return codelet.description().contains("invoke");
    }

    private static boolean handlesExceptions(InterpretedFrame.Codelet codelet) {
        return codelet.description().equals("exception handling");
    }

    /** The frame as it will be once it is complete, at the bytecode that runs now. */
    private Optional<FrameLink> whole(InterpretedFrame.Codelet codelet, ForeseenState now, ForeseenState then) {
        InterpretedFrame frame = new InterpretedFrame(jvm, then.fp(), then::word);
        InterpretedFrame present = new InterpretedFrame(jvm, then.fp(), now::word);
        Optional<Activation> saved = present.at(present.savedBytecodePointer());
        Optional<Activation> running = present.at(now.numbered(BYTECODE_POINTER));
        Optional<Activation> activation;
        if (codelet.description().startsWith("method entry")) {
            activation = frame.method().map(method -> new Activation(method, 0, false, null));
        } else if (codelet.isBytecode() || codelet.description().matches("(safepoint|throw exception) entry.*")) {
            activation = running.or(() -> saved);
        } else if (handlesExceptions(codelet)
                && running.isPresent()
                && !saved.map(running.get()::isAt).orElse(false)) {
            activation = frame.method().map(method -> new Activation(method, Activation.UNKNOWN_BCI, false, null));
        } else {
            activation = saved;
        }
        if (activation.isEmpty() || !isCall(frame.caller())) {
            return Optional.empty();
        }
        entries.add(activation.get());
        return Optional.of(frame.caller());
    }
}
